package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Snapshot writes the SQLite database of a folder, as of one instant and without
// its free space, to a new file. It takes no lock and delays no writer.
func Snapshot(ctx context.Context, folder, target string) (err error) {
	path := filepath.Join(folder, File)
	source, err := openSQLite(path, 1, "mode=ro")
	if err != nil {
		return err
	}
	defer source.Close()
	// An empty file would pass for an empty database.
	if _, err := One(ctx, source, Value[int64], `SELECT max(version_id) FROM goose_db_version`); err != nil {
		return fmt.Errorf("%s cannot be read as a hookcell database: %w", path, err)
	}

	file, err := os.OpenFile(target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// A relative path could be read as a URI.
	if target, err = filepath.Abs(target); err != nil {
		return err
	}
	if _, err := source.ExecContext(ctx, `VACUUM INTO $1`, target); err != nil {
		return fmt.Errorf("copy %s: %w", path, err)
	}
	return file.Sync()
}

// Sync returns once a file, or the names in a folder, are on disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
