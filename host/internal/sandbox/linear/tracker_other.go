//go:build !linux

package linear

import "os"

func newImageFile() (*os.File, error) {
	file, err := os.CreateTemp("", "hookcell-snapshot-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// Tracked reports whether the kernel tells which pages have been written.
func Tracked() bool { return false }

// tracker never knows which pages have been written.
type tracker struct{ on bool }

func (*tracker) start([]byte)                      {}
func (*tracker) watch()                            {}
func (*tracker) unwatch()                          {}
func (*tracker) written([]byte) ([]int, bool)      { return nil, false }
func (*tracker) dueForTrim() bool                  { return false }
func (*tracker) trim([]byte, func(int) bool) []int { return nil }
