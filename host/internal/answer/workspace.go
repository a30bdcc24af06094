package answer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// realDirectory resolves the absolute path of a workspace. It returns a path
// even with an error, so that grants are checked first and a rule cannot learn
// what exists outside them.
func realDirectory(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		path = filepath.Clean(path)
		parent, _ := realDirectory(filepath.Dir(path)) // Ends at the root, which resolves.
		resolved = filepath.Join(parent, filepath.Base(path))
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return resolved, errors.New("does not exist")
	case err != nil:
		return resolved, fmt.Errorf("cannot be used: %w", err)
	case !info.IsDir():
		return resolved, errors.New("is not a directory")
	case len(resolved) > maxPathBytes || !utf8.ValidString(resolved):
		return resolved, fmt.Errorf("must have a real path that is UTF-8 of at most %d bytes", maxPathBytes)
	}
	return resolved, nil
}

// within reports whether a real path is one of the directories or lies under one.
func within(path string, directories []string) bool {
	return slices.ContainsFunc(directories, func(directory string) bool {
		if !filepath.IsAbs(directory) {
			return false
		}
		directory, _ = realDirectory(directory) // A missing directory is reported as a missing workspace.
		return strings.HasPrefix(path+"/", strings.TrimSuffix(directory, "/")+"/")
	})
}
