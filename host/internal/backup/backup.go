// Package backup copies a SQLite host to a folder, and from there to either database.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Host is what is backed up or restored.
type Host struct {
	// Data is the data folder.
	Data string
	// Database is the URL of PostgreSQL, or empty.
	Database string
	// Files are the small files in Data that go with the database, where they exist.
	Files []string
}

// Backup writes a folder that is itself a data folder. The host may be running.
// The database appears last and whole, so a backup that has one is complete.
func (h Host) Backup(ctx context.Context, folder string) error {
	if h.Database != "" {
		return errors.New("this host uses PostgreSQL: back that up with pg_dump")
	}
	if err := requireNoDatabase(folder); err != nil {
		return err
	}
	return stage(ctx, h.Data, folder, func(staging string) error { return h.install(h.Data, staging, folder) })
}

// Restore fills a host that has no data yet from a backup, or from the data
// folder of a stopped host. That may be its own, to move it to PostgreSQL.
func (h Host) Restore(ctx context.Context, folder string) error {
	if h.Database == "" {
		if err := requireNoDatabase(h.Data); err != nil {
			return err
		}
	}
	return stage(ctx, folder, h.Data, func(staging string) error {
		// Opening brings an older format up to date, and refuses a newer one.
		source, err := store.Open(ctx, staging, "")
		if err != nil {
			return err
		}
		if h.Database != "" {
			return errors.Join(h.importInto(ctx, source, staging, folder), source.Close())
		}
		if err := source.Close(); err != nil {
			return err
		}
		return h.install(folder, staging, h.Data)
	})
}

func (h Host) importInto(ctx context.Context, source *store.DB, staging, folder string) error {
	if err := journal.Absorb(ctx, source, staging); err != nil {
		return err
	}
	target, err := store.Open(ctx, h.Data, h.Database)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := target.Import(ctx, source); err != nil {
		return err
	}
	return copyFiles(h.Files, folder, h.Data)
}

// requireNoDatabase also refuses a stray log, which SQLite would apply to the new file.
func requireNoDatabase(folder string) error {
	for _, name := range append([]string{store.File, store.File + "-wal"}, journal.IntakeFiles[:]...) {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return fmt.Errorf("%s already holds %s: use a new folder, or move that one away", folder, name)
		}
	}
	return nil
}

// stage gives use a temporary folder inside to, with a snapshot of from's database.
func stage(ctx context.Context, from, to string, use func(staging string) error) error {
	if _, err := os.Stat(filepath.Join(from, store.File)); err != nil {
		return fmt.Errorf("%s is not a backup or a data folder: %w", from, err)
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(to, "incomplete-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := copyFiles(journal.IntakeFiles[:], from, staging); err != nil {
		return err
	}
	if err := store.Snapshot(ctx, from, filepath.Join(staging, store.File)); err != nil {
		return err
	}
	return use(staging)
}

func (h Host) install(from, staging, to string) error {
	if err := errors.Join(copyFiles(h.Files, from, to), copyFiles(journal.IntakeFiles[:], staging, to)); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(staging, store.File), filepath.Join(to, store.File)); err != nil {
		return err
	}
	return store.Sync(to)
}

func copyFiles(names []string, from, to string) error {
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(from, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = replace(filepath.Join(to, name), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replace leaves a file as it was if it fails, since it may be the only copy.
func replace(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	if err := store.Sync(path + ".new"); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
