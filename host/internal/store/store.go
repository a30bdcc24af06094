// Package store opens the database, SQLite or PostgreSQL, and runs transactions
// on it. Each package keeps its own queries, written once for both: $1
// placeholders, and times as Unix milliseconds.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

// File is the name of the SQLite database in the data folder.
const File = "hookcell.db"

// Reads have a pool of their own so that one made during a
// transaction never waits for a connection that transactions hold.
const readConnections = 8

// DB is the open database of one node.
type DB struct {
	writer, reader *sql.DB
	postgres       bool
	folderLock     *flock.Flock
	statements     statementCache
	watchers       watchers
	// writes counts the transactions that are running or waiting to.
	writes atomic.Int32
	// pacing is held during a paced transaction, and guards pacedLoad.
	pacing sync.Mutex
	// pacedLoad is the share of their spans that recent paced transactions worked.
	pacedLoad float64
}

// Open locks the data folder, opens the PostgreSQL database at postgresURL or,
// if that is empty, the folder's SQLite file, and migrates it.
func Open(ctx context.Context, folder, postgresURL string) (_ *DB, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	db := &DB{postgres: postgresURL != "", folderLock: flock.New(filepath.Join(folder, "lock"))}
	switch locked, err := db.folderLock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("another hookcell process is using the data folder %s: stop it, or give this one its own", folder)
	}
	defer func() {
		if err != nil {
			_ = db.Close()
		}
	}()
	if db.postgres {
		err = db.connectPostgres(postgresURL)
	} else {
		err = db.connectSQLite(filepath.Join(folder, File))
	}
	if err == nil {
		err = db.writer.PingContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := db.migrate(ctx); err != nil {
		return nil, err
	}
	if db.postgres {
		_ = db.leavePacksUncompressed(ctx) // it only saves time, and the next start tries again
	}
	return db, nil
}

func (db *DB) connectSQLite(path string) error {
	// SQLite gives its log files the mode of the database file.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	_, _ = sqlite.Fdatasync(true) // where there is none, fsync stays
	replacePwrite()
	db.writer, err = openSQLite(path, 1, "_txlock=immediate", "_journal_mode=WAL", "_synchronous=FULL",
		"_pragma=fullfsync(1)", "_pragma=cache_size(-16384)", "_pragma=journal_size_limit(67108864)")
	if err != nil {
		return err
	}
	db.reader, err = openSQLite(path, readConnections, "_query_only=1")
	return err
}

func openSQLite(path string, connections int, options ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options = append(options, "_busy_timeout=10000", "_foreign_keys=1", "_pragma=temp_store(memory)")
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: strings.Join(options, "&")}
	pool, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	return sized(pool, connections), nil
}

func sized(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool
}

// Read returns the pool for queries outside a transaction. They see every
// transaction that has committed.
func (db *DB) Read() *sql.DB { return db.reader }

// Postgres reports whether other nodes may share the database.
func (db *DB) Postgres() bool { return db.postgres }

// RiverDriver returns the job queue's view of the database. River's tables are
// migrated by [Open].
func (db *DB) RiverDriver() riverdriver.Driver[*sql.Tx] {
	if db.postgres {
		return riverdatabasesql.New(db.writer)
	}
	return riversqlite.New(db.writer)
}

// Close closes the database and unlocks the data folder.
func (db *DB) Close() error {
	var errs []error
	for _, pool := range []*sql.DB{db.reader, db.writer} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(append(errs, db.folderLock.Unlock())...)
}
