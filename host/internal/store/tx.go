package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
)

// Tx is a transaction that [DB.Write] commits or rolls back.
type Tx struct {
	*sql.Tx
	db         *DB
	topics     []string
	unprepared []string
	// failure is the first error of [Tx.ExecContext].
	failure error
	// pacer is nil unless the transaction came from [DB.WritePaced].
	pacer *pacer
}

// Write runs fn in a transaction, which is on disk when Write returns nil. An
// error from fn, or the end of ctx before the commit, rolls it back and is
// returned as it is. SQLite has one writer: fn must be quick and must not call Write.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	return db.write(ctx, nil, fn)
}

func (db *DB) write(ctx context.Context, pacer *pacer, fn func(*Tx) error) error {
	tx := &Tx{db: db, pacer: pacer}
	db.writes.Add(1)
	defer db.writes.Add(-1)
	if err := tx.run(ctx, fn); err != nil {
		return err
	}
	for _, topic := range tx.topics {
		db.Notify(topic)
	}
	db.statements.prepare(ctx, db.writer, tx.unprepared)
	return nil
}

func (tx *Tx) run(ctx context.Context, fn func(*Tx) error) error {
	conn, err := tx.db.writer.Conn(ctx)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Close()
	lasting, release := tx.db.commitContext(ctx)
	defer release()
	if tx.Tx, err = conn.BeginTx(lasting, nil); err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer func() { _ = tx.Rollback() }()
	err = fn(tx)
	if err := cmp.Or(err, tx.failure, ctx.Err()); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}

// Exec runs one statement as a transaction and returns the rows it changed.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = db.Write(ctx, func(tx *Tx) error {
		changed, err = tx.Changed(ctx, query, args...)
		return err
	})
	return changed, err
}

// Changed runs a statement and returns the number of rows it changed.
func (tx *Tx) Changed(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Lock waits for every other transaction, on any node, that locked the same
// name, and holds the name until this one ends.
func (tx *Tx) Lock(ctx context.Context, name string) error {
	if !tx.db.postgres {
		return nil // the one writer already runs alone
	}
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || $1, 0))`, name)
	return err
}

// Notify wakes the topic's watchers if the transaction commits.
func (tx *Tx) Notify(topic string) { tx.topics = append(tx.topics, topic) }
