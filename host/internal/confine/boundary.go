// Package confine runs a program under a Landlock policy, and under a
// supervisor that ends its whole process tree with it or with the host.
//
// The supervisor is this same executable, started under another name and taken
// over by the package's init. A program that imports the package needs to do
// nothing for it.
package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Boundary knows what must stay out of every [Policy]. Landlock cannot deny a
// path inside a tree that it allows, so such a tree is refused or taken apart.
type Boundary struct {
	// private paths are closed with all that they hold.
	private []string
	// hidden folders are closed as a whole, but a path inside may be named.
	hidden []string
}

// NewBoundary closes the private paths and the operator's home, as the file
// system resolves them now.
func NewBoundary(private []string) Boundary {
	b := Boundary{hidden: slices.Clone(localConfiguration)}
	for _, path := range private {
		if path == "" {
			continue
		}
		// Whoever can replace a link decides what the host reads next.
		link := filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
		b.private = append(b.private, RealPath(path), link)
	}
	if home, err := os.UserHomeDir(); err == nil {
		b.hidden = append(b.hidden, RealPath(home))
	}
	return b
}

// CheckContent refuses a real path that holds something closed.
func (b Boundary) CheckContent(path string) error {
	for _, closed := range slices.Concat(b.private, b.hidden) {
		if Within(closed, path) && !slices.Contains(localConfiguration, closed) {
			return fmt.Errorf("%s would expose %s, which agents must not read", path, closed)
		}
	}
	return nil
}

// Check also refuses a real path that lies in something private.
func (b Boundary) Check(path string) error {
	if err := b.CheckContent(path); err != nil {
		return err
	}
	for _, private := range b.private {
		if Within(path, private) {
			return fmt.Errorf("%s is inside %s, which agents must not read", path, private)
		}
	}
	return nil
}

// Around returns real paths that cover as much of the given ones as the
// boundary permits. Missing paths are left out.
func (b Boundary) Around(paths ...string) []string {
	var allowed []string
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			allowed = b.appendAround(allowed, resolved)
		}
	}
	return allowed
}

func (b Boundary) appendAround(allowed []string, path string) []string {
	holds := func(closed string) bool { return Within(closed, path) }
	switch {
	case withinAny(path, b.private) || slices.Contains(b.hidden, path):
		return allowed
	case !slices.ContainsFunc(b.private, holds) && !slices.ContainsFunc(b.hidden, holds):
		return append(allowed, path)
	}
	entries, _ := os.ReadDir(path) // What the host cannot list stays closed.
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			allowed = b.appendAround(allowed, filepath.Join(path, entry.Name()))
		}
	}
	return allowed
}

// RealPath makes path absolute and resolves the links in the part that exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// Within reports whether a clean path is the folder or lies in it.
func Within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}
