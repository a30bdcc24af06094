package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// keepUnused is how long compiled code outlives its last user. The delay
	// lets a host close its modules, stop, and find them again when it starts.
	keepUnused = 5 * time.Minute
	// keepReleased is how many such entries survive the next compilation.
	keepReleased = 2

	entryPrefix = "module-"
)

// codeCache is a folder with an entry, itself a folder, for each compiled module.
type codeCache struct {
	dir string

	mu    sync.Mutex
	users map[string]int
	// unused holds the entries with no user, oldest first.
	unused []unusedEntry
}

type unusedEntry struct {
	path  string
	since time.Time
	// leftOver says that an earlier process made it, and this one may yet want it.
	leftOver bool
}

func openCodeCache(dir string) (*codeCache, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the folder for compiled modules: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the folder for compiled modules: %w", err)
	}
	c := &codeCache{dir: filepath.Clean(dir), users: map[string]int{}}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), entryPrefix) {
			c.unused = append(c.unused, unusedEntry{filepath.Join(dir, entry.Name()), time.Now(), true})
		}
	}
	return c, nil
}

// acquire returns the path of an entry, which may not exist yet, and keeps it
// from being removed until it is released.
func (c *codeCache) acquire(key string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	path := filepath.Join(c.dir, entryPrefix+key)
	c.users[path]++
	c.unused = slices.DeleteFunc(c.unused, func(e unusedEntry) bool { return e.path == path })
	return path
}

func (c *codeCache) release(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users[path]--; c.users[path] == 0 {
		delete(c.users, path)
		c.unused = append(c.unused, unusedEntry{path: path, since: time.Now()})
	}
}

// fill makes an entry appear whole or not at all.
func (c *codeCache) fill(path string, write func(dir string) error) error {
	draft, err := os.MkdirTemp(c.dir, entryPrefix+"draft-")
	if err != nil {
		return fmt.Errorf("store a compiled module: %w", err)
	}
	defer os.RemoveAll(draft)
	if err := write(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil && !errors.Is(err, os.ErrExist) {
		return fmt.Errorf("store a compiled module: %w", err)
	}
	return c.remove(func(e unusedEntry, newer int) bool { return !e.leftOver && newer >= keepReleased })
}

// sweep removes the entries that have long had no user.
func (c *codeCache) sweep(now time.Time) error {
	return c.remove(func(e unusedEntry, _ int) bool { return now.Sub(e.since) >= keepUnused })
}

// remove asks about each unused entry, and tells how many are newer.
func (c *codeCache) remove(unwanted func(e unusedEntry, newer int) bool) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var kept []unusedEntry
	for i, e := range c.unused {
		if unwanted(e, len(c.unused)-1-i) {
			err = errors.Join(err, os.RemoveAll(e.path))
		} else {
			kept = append(kept, e)
		}
	}
	c.unused = kept
	return err
}
