package journal

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// packSize bounds what must be decompressed to read one small payload.
	packSize = 1 << 20
	// A payload above largePayload has a pack to itself.
	largePayload = 256 << 10
)

// pack is the compressed payloads of consecutive entries.
type pack struct {
	entries []entry
	data    []byte
}

// packer reuses its buffers, so its packs last until the next call.
type packer struct {
	encoder        *zstd.Encoder
	joined, packed []byte
}

func (p *packer) pack(entries []entry) (packs []pack) {
	if p.encoder == nil {
		p.encoder = newEncoder(1)
	}
	p.packed = p.packed[:0]
	for len(entries) > 0 {
		count, data := 1, entries[0].packed
		if data == nil {
			p.joined = p.joined[:0]
			for count = 0; count < len(entries) && entries[count].packed == nil && len(p.joined) < packSize; count++ {
				p.joined = append(p.joined, entries[count].Event.Payload...)
			}
			start := len(p.packed)
			p.packed = p.encoder.EncodeAll(p.joined, p.packed)
			data = p.packed[start:]
		}
		packs, entries = append(packs, pack{entries[:count], data}), entries[count:]
	}
	return packs
}

var largeEncoder = sync.OnceValue(func() *zstd.Encoder { return newEncoder(runtime.GOMAXPROCS(0)) })

func compressLarge(payload []byte) []byte {
	// With no room given, EncodeAll would reserve the payload's full size.
	return bytes.Clone(largeEncoder().EncodeAll(payload, make([]byte, 0, len(payload)/16)))
}

func newEncoder(concurrency int) *zstd.Encoder {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(concurrency), zstd.WithWindowSize(packSize))
	if err != nil {
		panic(err) // the options are constant
	}
	return encoder
}

var decoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
	if err != nil {
		panic(err) // the options are constant
	}
	return decoder
})

func decompress(packed []byte) ([]byte, error) {
	joined, err := decoder().DecodeAll(packed, nil)
	if err != nil {
		return nil, fmt.Errorf("decompress stored payloads: %w", err)
	}
	return joined, nil
}
