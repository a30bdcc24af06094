package journal

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	// packSize bounds what must be decompressed to read one small payload.
	packSize = 1 << 20
	// A payload above largePayload has a pack to itself.
	largePayload = 256 << 10
)

// pack is consecutive deliveries, with their payloads compressed as one stream.
// Its JSON is part of the intake files' format.
type pack struct {
	StoredAt int64   `json:"storedAt"`
	Entries  []entry `json:"entries"`

	// first is the id of the first entry, once the pack has its place.
	first int64
	// offset is where its record starts, if it was written to an intake file.
	offset int64
	// owner is the node that runs the pending entries, if any does.
	owner string
	data  []byte
}

// entry is a receipt without its payload.
type entry struct {
	Kind       string `json:"kind"`
	Source     string `json:"source"`
	DeliveryID string `json:"deliveryId"`
	Event      string `json:"event"`
	ReceivedAt int64  `json:"receivedAt"`
	Ruleset    int64  `json:"ruleset"`
	Size       int64  `json:"size"`
	ReplayOf   int64  `json:"replayOf,omitzero"`
	Forced     bool   `json:"forced,omitzero"`
	// Pending is set if the receipt starts with a call for [AllRules].
	Pending bool `json:"pending,omitzero"`
}

func (p *pack) last() int64 { return p.first + int64(len(p.Entries)) - 1 }

// newPacks returns one or more packs that hold the arrivals in order.
func newPacks(arrivals []arrival, owner string) (packs []*pack) {
	for len(arrivals) > 0 {
		count, data := 1, arrivals[0].packed
		if data == nil {
			var payloads [][]byte
			for size := 0; len(payloads) < len(arrivals) && arrivals[len(payloads)].packed == nil && size < packSize; {
				payload := arrivals[len(payloads)].Event.Payload
				payloads, size = append(payloads, payload), size+len(payload)
			}
			count, data = len(payloads), compress(payloads...)
		}
		p := &pack{Entries: make([]entry, count), owner: owner, data: data}
		for i, a := range arrivals[:count] {
			p.Entries[i] = entry{
				Kind: a.Kind, Source: a.Source, DeliveryID: a.DeliveryID, Event: a.Event.Name, ReceivedAt: a.ReceivedAt,
				Ruleset: a.Ruleset.key(), Size: int64(len(a.Event.Payload)), ReplayOf: a.ReplayOf, Forced: a.Forced,
				Pending: a.stored != nil || a.Ruleset == nil,
			}
		}
		packs, arrivals = append(packs, p), arrivals[count:]
	}
	return packs
}

var (
	compressors   = sync.Pool{New: func() any { return s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(packSize)) }}
	decompressors = sync.Pool{New: func() any { return s2.NewReader(nil, s2.ReaderMaxBlockSize(packSize)) }}
)

func compress(payloads ...[]byte) []byte {
	var packed bytes.Buffer
	compressor := compressors.Get().(*s2.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&packed)
	for _, payload := range payloads {
		_, _ = compressor.Write(payload) // a buffer takes every write
	}
	_ = compressor.Flush()
	return packed.Bytes()
}

func decompress(packed []byte, size int) ([]byte, error) {
	decompressor := decompressors.Get().(*s2.Reader)
	defer decompressors.Put(decompressor)
	decompressor.Reset(bytes.NewReader(packed))
	joined := make([]byte, size)
	if _, err := io.ReadFull(decompressor, joined); err != nil {
		return nil, fmt.Errorf("decompress stored payloads: %w", err)
	}
	return joined, nil
}
