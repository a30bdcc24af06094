// Package linear is the memory of a WebAssembly instance, made so that it can
// be put back to a snapshot in about a microsecond.
//
// A [Memory] is a private mapping of an [Image], so instances share the pages
// they do not write. On Linux the kernel says which pages have been written,
// and only those are copied back. Elsewhere every page is compared.
package linear

import (
	"bytes"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// maxWrittenBytes is the most that a memory keeps to itself between calls.
	maxWrittenBytes = 2 << 20
	// maxScannedBytes is the largest memory that is searched for written pages.
	// A larger one is mapped afresh.
	maxScannedBytes = 32 << 20
)

var (
	pageSize = os.Getpagesize()
	zeroPage = make([]byte, pageSize)
)

// Memory is not safe for concurrent use.
type Memory struct {
	// reserved is address space for the largest size, so the memory never moves.
	reserved []byte
	size     int
	// highWater is the largest size since the memory was last mapped.
	highWater int
	image     *Image
	tracker   tracker
	private   int
}

// New returns an empty memory that can grow to capacity bytes.
func New(capacity int) (*Memory, error) {
	reserved, err := unix.Mmap(-1, 0, capacity, unix.PROT_READ|unix.PROT_WRITE, anonymous)
	if err != nil {
		return nil, fmt.Errorf("reserve memory for a rule: %w", err)
	}
	m := &Memory{reserved: reserved}
	m.tracker.start(reserved)
	return m, nil
}

const anonymous = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE

// Close frees the memory.
func (m *Memory) Close() error {
	m.Unwatch()
	return unix.Munmap(m.reserved)
}

// Bytes returns the memory at its present size.
func (m *Memory) Bytes() []byte { return m.reserved[:m.size:m.size] }

// Grow adds zeros up to size, which must be within the capacity.
func (m *Memory) Grow(size int) {
	m.size = size
	m.highWater = max(m.highWater, size)
}

// Load makes the memory equal to image, now and after each [Memory.Restore].
// The image must stay open for as long as the memory does.
func (m *Memory) Load(image *Image) error {
	base, size := unsafe.Pointer(unsafe.SliceData(m.reserved)), len(image.bytes)
	const protection = unix.PROT_READ | unix.PROT_WRITE
	if size > 0 {
		if _, err := unix.MmapPtr(int(image.file.Fd()), 0, base, uintptr(size), protection, unix.MAP_PRIVATE|unix.MAP_FIXED); err != nil {
			return fmt.Errorf("map a snapshot: %w", err)
		}
	}
	if m.highWater > size {
		if _, err := unix.MmapPtr(-1, 0, unsafe.Add(base, size), uintptr(m.highWater-size), protection, anonymous|unix.MAP_FIXED); err != nil {
			return fmt.Errorf("clear grown memory: %w", err)
		}
	}
	m.image, m.size, m.highWater = image, image.size, image.size
	m.private = 0
	m.tracker.start(m.reserved)
	return nil
}

// Watch, called before the memory is used, makes the next [Memory.Restore]
// cheaper. It ties the goroutine to its thread until then, and no other
// goroutine may write to the memory meanwhile.
func (m *Memory) Watch() { m.tracker.watch() }

// Unwatch gives up a [Memory.Watch], if one is on. Call it before blocking,
// which is slow for a goroutine that is tied to a thread.
func (m *Memory) Unwatch() { m.tracker.unwatch() }

// Restore puts the content and size back to those of the image.
func (m *Memory) Restore() error {
	m.size = m.image.size
	if m.highWater > maxScannedBytes {
		m.Unwatch()
		return m.Load(m.image)
	}
	written, known := m.tracker.written(m.reserved[:m.highWater])
	if !known {
		return m.restoreByComparing()
	}
	if len(written)*pageSize > maxWrittenBytes {
		return m.Load(m.image)
	}
	if m.tracker.dueForTrim() {
		written = m.tracker.trim(m.reserved, m.unchanged)
	}
	m.private = len(written) * pageSize
	for _, offset := range written {
		copy(m.reserved[offset:], m.image.page(offset))
	}
	return nil
}

// Private is about how many bytes a restored memory does not share with its image.
func (m *Memory) Private() int { return m.private }

func (m *Memory) unchanged(offset int) bool {
	return bytes.Equal(m.reserved[offset:offset+pageSize], m.image.page(offset))
}

func (m *Memory) restoreByComparing() error {
	written := 0
	for offset := 0; offset < m.highWater; offset += pageSize {
		if m.unchanged(offset) {
			continue
		}
		if written += pageSize; written > maxWrittenBytes {
			return m.Load(m.image)
		}
		copy(m.reserved[offset:], m.image.page(offset))
	}
	m.private = max(m.private, written) // It cannot tell whether these are the pages of last time.
	return nil
}
