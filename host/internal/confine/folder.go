package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll deletes a folder that a program has written, even where it took
// away its owner's permissions, as Go's module cache does. No process of that
// program may still be running.
func RemoveAll(folder string) error {
	if os.RemoveAll(folder) == nil {
		return nil
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(folder)
}

// SessionFolder returns the child of parent that belongs to one session.
func SessionFolder(parent, sessionID string) (string, error) {
	if !filepath.IsLocal(sessionID) || filepath.Base(sessionID) != sessionID || sessionID == "." {
		return "", fmt.Errorf("%q is not a session id", sessionID)
	}
	return filepath.Join(parent, sessionID), nil
}
