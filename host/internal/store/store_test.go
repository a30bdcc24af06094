package store_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

const addNode = `INSERT INTO nodes (id, name, seen_at) VALUES ($1, 'name', 0)`

func nodeIDs(t *testing.T, db *store.DB) []string {
	ids, err := store.All(t.Context(), db.Read(), store.Value[string], `SELECT id FROM nodes ORDER BY id`)
	require.NoError(t, err)
	return ids
}

func TestOnlyACommitIsSeenAndAnnounced(t *testing.T) {
	db := storetest.Open(t)
	changed, stop := db.Watch("nodes")
	defer stop()
	add := func(ctx context.Context, id string, then func() error) error {
		return db.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.ExecContext(ctx, addNode, id)
			require.NoError(t, err)
			tx.Notify("nodes")
			return then()
		})
	}

	failure := errors.New("step failed")
	require.ErrorIs(t, add(t.Context(), "failed", func() error { return failure }), failure)
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, add(ctx, "cancelled", func() error { cancel(); return nil }), context.Canceled)
	require.Empty(t, nodeIDs(t, db))

	for _, id := range []string{"first", "prepared"} {
		require.NoError(t, add(t.Context(), id, func() error { return nil }))
		<-changed
	}
	require.Equal(t, []string{"first", "prepared"}, nodeIDs(t, db))
}

func TestLockSerialisesReadThenWrite(t *testing.T) {
	db, ctx := storetest.Open(t), t.Context()
	_, err := db.Exec(ctx, addNode, "counter")
	require.NoError(t, err)
	var group errgroup.Group
	for range 20 {
		group.Go(func() error {
			return db.Write(ctx, func(tx *store.Tx) error {
				if err := tx.Lock(ctx, "counter"); err != nil {
					return err
				}
				n, err := store.One(ctx, tx, store.Value[int], `SELECT seen_at FROM nodes`)
				if err == nil {
					_, err = tx.ExecContext(ctx, `UPDATE nodes SET seen_at = $1`, n+1)
				}
				return err
			})
		})
	}
	require.NoError(t, group.Wait())
	n, err := store.One(ctx, db.Read(), store.Value[int], `SELECT seen_at FROM nodes`)
	require.NoError(t, err)
	require.Equal(t, 20, n)
}

func TestWhere(t *testing.T) {
	var where store.Where
	require.Equal(t, " ", where.String())
	where.And("a = ? OR b = ?", 1, "?")
	where.And("c")
	require.Equal(t, " WHERE (a = $1 OR b = $2) AND (c) $3", where.String()+where.Bind(3))
	require.Equal(t, []any{1, "?", 3}, where.Args)
}

func TestSecondProcessIsRefused(t *testing.T) {
	folder := t.TempDir()
	storetest.OpenAt(t, folder, "")
	_, err := store.Open(t.Context(), folder, "")
	require.ErrorContains(t, err, "another hookcell process is using the data folder")
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	folder, url := t.TempDir(), storetest.URL(t)
	db := storetest.OpenAt(t, folder, url)
	_, err := db.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	require.NoError(t, err)
	require.NoError(t, db.Close())

	_, err = store.Open(t.Context(), folder, url)
	require.ErrorContains(t, err, "format 9999, from a newer hookcell")
}

func TestNodesStartingTogetherMigrateSafely(t *testing.T) {
	url := storetest.URL(t)
	var group errgroup.Group
	for range 3 {
		folder := t.TempDir()
		group.Go(func() error {
			db, err := store.Open(t.Context(), folder, url)
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	require.NoError(t, group.Wait())
}

func TestDataFilesArePrivate(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "odd name?#")
	storetest.OpenAt(t, folder, "")
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	require.Contains(t, files, filepath.Join(folder, store.File+"-wal"))
	for _, path := range append(files, folder) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
	}
}

func TestPasswordStaysOutOfErrors(t *testing.T) {
	_, err := store.Open(t.Context(), t.TempDir(), "postgres://app:hunter2@127.0.0.1:port/db")
	require.EqualError(t, err, "open the database: database is not a valid PostgreSQL URL")
}

func TestARowWriterKeepsItsFirstError(t *testing.T) {
	db := storetest.Open(t)
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		nodes := tx.Rows(t.Context(), &store.Rows{Width: 3, Query: `INSERT INTO nodes (id, name, seen_at) VALUES {{rows}}`})
		nodes.Add("0", "twice", 0)
		for id := range 200 {
			nodes.Add(strconv.Itoa(id), "name", 0)
		}
		return nodes.Flush()
	})
	require.ErrorContains(t, err, "constraint")
	require.Empty(t, nodeIDs(t, db))
}

// A full disk ends a SQLite transaction as OR ROLLBACK does.
func TestNoRowIsWrittenAfterSQLiteHasRolledBack(t *testing.T) {
	db := storetest.OpenAt(t, t.TempDir(), "")
	failing := &store.Rows{Width: 1, Query: `INSERT OR ROLLBACK INTO nodes (id) VALUES {{rows}}`}
	sound := &store.Rows{Width: 3, Query: `INSERT INTO nodes (id, name, seen_at) VALUES {{rows}}`}
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		first, second := tx.Rows(t.Context(), failing), tx.Rows(t.Context(), sound)
		for id := range 200 {
			first.Add(id)
			second.Add(id, "name", 0)
		}
		return first.Flush()
	})
	require.ErrorContains(t, err, "NOT NULL")
	require.Empty(t, nodeIDs(t, db))
}

func TestALullComesWhenThePacedWriteHasEnded(t *testing.T) {
	db := storetest.OpenAt(t, t.TempDir(), "")
	seen := make(chan []string)
	require.NoError(t, db.WritePaced(t.Context(), store.Pace{Span: time.Second, Hurried: func() bool { return false }}, func(tx *store.Tx) error {
		go func() {
			db.AwaitLull()
			ids, _ := store.All(t.Context(), db.Read(), store.Value[string], `SELECT id FROM nodes`)
			seen <- ids
		}()
		time.Sleep(20 * time.Millisecond)
		_, err := tx.ExecContext(t.Context(), addNode, "paced")
		return err
	}))
	require.Equal(t, []string{"paced"}, <-seen)
}

func TestAPackIsStoredAsItCame(t *testing.T) {
	db, data := storetest.Open(t), make([]byte, 100_000)
	_, err := db.Exec(t.Context(), `INSERT INTO packs (id, count, stored_at, size, data) VALUES (1, 1, 0, 0, $1)`, data)
	require.NoError(t, err)
	size := "length"
	if db.Postgres() {
		size = "pg_column_size"
	}
	stored, err := store.One(t.Context(), db.Read(), store.Value[int], `SELECT `+size+`(data) FROM packs`)
	require.NoError(t, err)
	require.Equal(t, len(data), stored)
}

func TestANodeStartsBesideALongReadOfAnOlderDatabase(t *testing.T) {
	url := storetest.URL(t)
	if url == "" {
		t.Skip("SQLite has one node")
	}
	db := storetest.OpenAt(t, t.TempDir(), url)
	_, err := db.Exec(t.Context(), `ALTER TABLE packs ALTER data SET STORAGE EXTENDED`)
	require.NoError(t, err)
	dump, err := db.Read().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = dump.Exec(`LOCK TABLE packs IN ACCESS SHARE MODE`)
	require.NoError(t, err)
	storetest.OpenAt(t, t.TempDir(), url)
	require.NoError(t, dump.Commit(), "the start outlasted the reader")
}
