// Package secret reads credentials from the environment or from files that an
// operator may replace while the host runs.
package secret

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/hookcell/hookcell/host/internal/text"
)

// A file's timestamp moves in coarse ticks, so a second write within one tick
// can leave it unchanged. A file younger than this is read on every use.
const settleTime = 50 * time.Millisecond

// Source is where one credential comes from. It is safe for concurrent use.
type Source struct {
	fixed [][]byte
	file  string
	last  atomic.Pointer[snapshot]
}

type snapshot struct {
	info   fs.FileInfo
	values [][]byte
}

// New reads from the file if one is named, and else from the environment variable.
func New(env, file string) *Source {
	s := &Source{file: file}
	if value := os.Getenv(env); value != "" && file == "" {
		s.fixed = [][]byte{[]byte(value)}
	}
	return s
}

// Values returns every valid secret, or none if the source is unset or
// unreadable. In a file each line is one, trimmed, but for blank lines and those
// starting with #. The caller must not change them.
func (s *Source) Values() [][]byte {
	if s.file == "" {
		return s.fixed
	}
	info, err := os.Stat(s.file)
	if err != nil {
		return nil
	}
	if last := s.last.Load(); last != nil && unchanged(last.info, info) {
		return last.values
	}
	settled := time.Since(info.ModTime()).Abs() > settleTime
	data, err := text.ReadFile(s.file)
	if err != nil {
		return nil
	}
	var values [][]byte
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			values = append(values, line)
		}
	}
	if settled {
		s.last.Store(&snapshot{info, values})
	}
	return values
}

// First returns the secret to present to others, or "" if there is none.
func (s *Source) First() string {
	if values := s.Values(); len(values) > 0 {
		return string(values[0])
	}
	return ""
}

// Generate writes a random secret to a private file, unless the file exists.
func Generate(path string) error { return Keep(path, rand.Text()+rand.Text()) }

// Keep writes a value to a private file, unless the file exists. A crash or a
// full disk leaves no file, never an empty one.
func Keep(path, value string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_SYNC, 0o600)
	if err == nil {
		_, err = file.WriteString(value + "\n")
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		return fmt.Errorf("store a generated secret: %w", err)
	}
	return nil
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
