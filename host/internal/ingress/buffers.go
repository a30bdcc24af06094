package ingress

import (
	"math/bits"
	"sync"
	"weak"
)

// largeClass is the size class of 1 MiB.
const largeClass = 20

// Buffers are kept by the power of two that is their capacity.
var (
	smallBuffers [largeClass]sync.Pool
	largeBuffers [64]sharedPool
)

func sizeClass(size int64) int { return bits.Len64(uint64(max(size, 1024) - 1)) }

func allocate(size int64) (buffer *[]byte) {
	class := sizeClass(size)
	if class < largeClass {
		buffer, _ = smallBuffers[class].Get().(*[]byte)
	} else {
		buffer = largeBuffers[class].get()
	}
	if buffer == nil {
		buffer = new(make([]byte, 1<<class))
	}
	*buffer = (*buffer)[:size]
	return buffer
}

func recycle(buffer *[]byte) {
	if class := sizeClass(int64(cap(*buffer))); class < largeClass {
		smallBuffers[class].Put(buffer)
	} else {
		largeBuffers[class].put(buffer)
	}
}

// sharedPool keeps buffers until the next collection. A [sync.Pool] would keep
// one for each processor, however few were in use at once.
type sharedPool struct {
	mu   sync.Mutex
	free []weak.Pointer[[]byte]
}

func (p *sharedPool) get() (buffer *[]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for last := len(p.free) - 1; buffer == nil && last >= 0; last-- {
		buffer, p.free = p.free[last].Value(), p.free[:last]
	}
	return buffer
}

func (p *sharedPool) put(buffer *[]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, weak.Make(buffer))
}
