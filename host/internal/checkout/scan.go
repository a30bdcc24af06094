package checkout

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// workingCopy reads a copy that an agent has had. Every file is opened through
// the root, so no link leads out, even one made while it is being read.
type workingCopy struct {
	root  *os.Root
	given tree
}

// scan returns the copy's files as a tree, without the new ones that its
// .gitignore files name. A file gets an id only if its size and mode are as given.
func (w workingCopy) scan(ctx context.Context, ledger git) (tree, error) {
	found := tree{}
	for name, file := range w.given {
		if file.mode == modeSubmodule {
			found[name] = file
		}
	}
	if err := w.walk(ctx, ".", found); err != nil {
		return nil, err
	}
	var added strings.Builder
	for name := range found {
		if _, known := w.given[name]; !known {
			added.WriteString("./" + name + "\x00")
		}
	}
	ledger.workTree = w.root.Name()
	ignored, err := ledger.reading(added.String()).output(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	for _, name := range splitNUL(ignored) {
		delete(found, strings.TrimPrefix(name, "./"))
	}
	return found, nil
}

func (w workingCopy) walk(ctx context.Context, folder string, found tree) error {
	directory, err := w.root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	children, err := directory.Readdir(0)
	directory.Close()
	for _, child := range children {
		if err != nil || ctx.Err() != nil {
			break
		}
		switch name := path.Join(folder, child.Name()); {
		case strings.EqualFold(child.Name(), ".git") || w.given[name].mode == modeSubmodule:
		case child.IsDir():
			err = w.walk(ctx, name, found)
		case child.Mode().IsRegular() || child.Mode().Type() == fs.ModeSymlink:
			found[name], err = w.describe(name, child)
		case child.Name() == ".gitignore":
			// Git would wait for ever on a named pipe.
			err = fmt.Errorf("%w: %q is not a regular file", ErrRefused, name)
		}
	}
	if err != nil {
		return err
	}
	return ctx.Err()
}

func (w workingCopy) describe(name string, info fs.FileInfo) (entry, error) {
	file := entry{mode: modeFile, size: info.Size()}
	if info.Mode().Type() == fs.ModeSymlink {
		file.mode = modeLink
	} else if info.Mode()&0o100 != 0 {
		file.mode = modeExecutable
	}
	if given := w.given[name]; given.mode != file.mode || given.size != file.size {
		return file, nil
	}
	blob := sha1.New()
	fmt.Fprintf(blob, "blob %d\x00", file.size)
	err := w.copyTo(blob, name, file)
	file.id = hex.EncodeToString(blob.Sum(nil))
	return file, err
}

// copyTo writes a file's content, or a link's target.
func (w workingCopy) copyTo(out io.Writer, name string, file entry) error {
	if file.mode == modeLink {
		target, err := w.root.Readlink(name)
		if err == nil {
			_, err = io.WriteString(out, target)
		}
		return err
	}
	content, err := w.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(out, content, file.size)
	return err
}
