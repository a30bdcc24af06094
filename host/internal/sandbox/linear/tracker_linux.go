package linear

import (
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

func newImageFile() (*os.File, error) {
	const name = "hookcell-snapshot"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// pagemap is opened at once, because a process that has made itself
// undumpable can still read it but no longer open it.
var pagemap, _ = os.Open("/proc/self/pagemap")

// Tracked reports whether the kernel tells which pages have been written. Some
// container sandboxes do not, so it is tried once.
var Tracked = sync.OnceValue(func() bool {
	memory, err := unix.Mmap(-1, 0, 2*pageSize, unix.PROT_READ|unix.PROT_WRITE, anonymous)
	if err != nil {
		return false
	}
	defer unix.Munmap(memory) //nolint:errcheck // Nothing depends on it.
	t := tracker{on: unix.Madvise(memory, unix.MADV_NOHUGEPAGE) == nil}
	t.watch()
	memory[pageSize] = 1
	written, _ := t.written(memory)
	return slices.Equal(written, []int{pageSize})
})

// trimInterval is how many restores pass between looks for pages that calls
// have stopped writing.
const trimInterval = 64

// tracker knows the pages that a memory no longer shares with its image.
//
// The first write to a page makes the kernel copy it, which counts as a fault
// of the writing thread and shows in the pagemap from then on. So a call during
// which its thread had no fault wrote only pages that were known already, and
// the pagemap, which is slow, need not be read.
type tracker struct {
	on bool
	// private holds the offsets of the pages, in order.
	private  []int
	watching bool
	faults   int64
	restores int
	entries  []byte
}

// start begins on a memory that has just been mapped.
func (t *tracker) start(reserved []byte) {
	t.private = t.private[:0]
	// A huge page would make its neighbours writable without a fault.
	t.on = Tracked() && unix.Madvise(reserved, unix.MADV_NOHUGEPAGE) == nil
}

// threadFaults returns -1 if it cannot tell.
func threadFaults() int64 {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_THREAD, &usage) != nil {
		return -1
	}
	return usage.Minflt + usage.Majflt
}

func (t *tracker) watch() {
	if t.on {
		runtime.LockOSThread()
		t.watching, t.faults = true, threadFaults()
	}
}

func (t *tracker) unwatch() {
	if t.watching {
		t.watching = false
		runtime.UnlockOSThread()
	}
}

// written returns the offsets of all pages that may differ from the image.
func (t *tracker) written(memory []byte) (offsets []int, known bool) {
	quiet := t.watching && t.faults >= 0 && threadFaults() == t.faults
	t.unwatch()
	if !quiet && t.on {
		t.on = t.readPagemap(memory)
	}
	return t.private, t.on
}

func (t *tracker) readPagemap(memory []byte) bool {
	const entrySize, present, swapped, shared = 8, 1 << 63, 1 << 62, 1 << 61
	pages := len(memory) / pageSize
	t.entries = slices.Grow(t.entries[:0], pages*entrySize)[:pages*entrySize]
	firstPage := uintptr(unsafe.Pointer(unsafe.SliceData(memory))) / uintptr(pageSize)
	if _, err := pagemap.ReadAt(t.entries, int64(firstPage*entrySize)); err != nil {
		return false
	}
	t.private = t.private[:0]
	for page := range pages {
		if entry := binary.NativeEndian.Uint64(t.entries[page*entrySize:]); entry&(present|swapped) != 0 && entry&shared == 0 {
			t.private = append(t.private, page*pageSize)
		}
	}
	return true
}

func (t *tracker) dueForTrim() bool {
	t.restores++
	return t.restores%trimInterval == 0
}

// trim gives back the pages that the last call left unchanged, so that one
// unusual call does not slow the restores after it. It returns the others.
func (t *tracker) trim(memory []byte, unchanged func(offset int) bool) []int {
	t.private = slices.DeleteFunc(t.private, func(offset int) bool {
		return unchanged(offset) && unix.Madvise(memory[offset:offset+pageSize], unix.MADV_DONTNEED) == nil
	})
	return t.private
}
