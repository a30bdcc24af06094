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

// Image is a snapshot of a memory. Pages of zeros take no room in it.
type Image struct {
	file  *os.File
	bytes []byte
}

// Capture takes a snapshot of at most limit bytes, not counting pages of zeros.
func (m *Memory) Capture(limit int) (*Image, error) {
	file, err := newImageFile()
	if err != nil {
		return nil, fmt.Errorf("create a snapshot: %w", err)
	}
	image := &Image{file: file}
	if err := image.fill(m.Bytes(), limit); err != nil {
		return nil, errors.Join(fmt.Errorf("write a snapshot: %w", err), file.Close())
	}
	return image, nil
}

func (i *Image) fill(memory []byte, limit int) (err error) {
	if err := i.file.Truncate(int64(len(memory))); err != nil || len(memory) == 0 {
		return err
	}
	for start := 0; start < len(memory); start += pageSize {
		end := start
		for end < len(memory) && !bytes.Equal(memory[end:end+pageSize], zeroPage) {
			end += pageSize
		}
		if limit -= end - start; limit < 0 {
			return ErrImageTooLarge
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
func (i *Image) Size() int { return len(i.bytes) }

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
