package linear

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ErrImageTooLarge says that a memory holds more than an image may.
var ErrImageTooLarge = errors.New("the memory holds too much for a snapshot")

// Image is a snapshot of a memory.
type Image struct {
	file *os.File
	// bytes leaves out the zeros at the end. Other pages of zeros are holes in
	// the file, which take no room until they are used.
	bytes []byte
	size  int
}

// Capture takes a snapshot of a memory that holds only zeros beyond limit.
func (m *Memory) Capture(limit int) (*Image, error) {
	used := m.size
	for used > 0 && isZero(m.reserved[used-pageSize:]) {
		used -= pageSize
	}
	if used > limit {
		return nil, ErrImageTooLarge
	}
	file, err := newImageFile()
	if err != nil {
		return nil, fmt.Errorf("create a snapshot: %w", err)
	}
	image := &Image{file: file, size: m.size}
	if err := image.fill(m.reserved[:used]); err != nil {
		return nil, errors.Join(fmt.Errorf("write a snapshot: %w", err), file.Close())
	}
	return image, nil
}

func isZero(page []byte) bool { return bytes.Equal(page[:pageSize], zeroPage) }

func (i *Image) fill(memory []byte) (err error) {
	if err := i.file.Truncate(int64(len(memory))); err != nil || len(memory) == 0 {
		return err
	}
	for start := 0; start < len(memory); start += pageSize {
		end := start
		for end < len(memory) && !isZero(memory[end:]) {
			end += pageSize
		}
		if _, err := i.file.WriteAt(memory[start:end], int64(start)); err != nil {
			return err
		}
		start = end
	}
	i.bytes, err = unix.Mmap(int(i.file.Fd()), 0, len(memory), unix.PROT_READ, unix.MAP_SHARED)
	return err
}

// Size is the size of the memory that was captured.
func (i *Image) Size() int { return i.size }

// page returns the page at offset, which is zeros beyond the end.
func (i *Image) page(offset int) []byte {
	if offset >= len(i.bytes) {
		return zeroPage
	}
	return i.bytes[offset : offset+pageSize]
}

// Close frees the image.
func (i *Image) Close() error {
	if len(i.bytes) == 0 {
		return i.file.Close()
	}
	return errors.Join(unix.Munmap(i.bytes), i.file.Close())
}
