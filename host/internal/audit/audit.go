// Package audit keeps the log of who changed what.
package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	maxTargetBytes = 256
	// pruneBatch bounds how long pruning holds the database's writer.
	pruneBatch = 5000
)

// Log is the audit log.
type Log struct{ db *store.DB }

// New returns the log in db.
func New(db *store.DB) *Log { return &Log{db} }

// Operations returns the handlers for the audit log.
func (l *Log) Operations() []operation.Handler {
	return []operation.Handler{operation.Implement(api.AuditList, l.List)}
}

// Record appends an entry.
func (l *Log) Record(ctx context.Context, e api.AuditEntry) error {
	_, err := l.db.Exec(ctx,
		`INSERT INTO audit_log (at, actor, token_id, operation, target, outcome, surface, input, request_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		e.At.UnixMilli(), e.Actor, e.TokenID, e.Operation, text.Line(e.Target, maxTargetBytes), e.Outcome, e.Surface, []byte(e.Input), e.RequestID)
	return err
}

// List returns entries, newest first.
func (l *Log) List(ctx context.Context, in api.AuditListInput) (api.Page[api.AuditEntry], error) {
	var where store.Where
	if in.Cursor != "" {
		var at, id int64
		if _, err := fmt.Sscanf(in.Cursor, "%d.%d", &at, &id); err != nil {
			return api.Page[api.AuditEntry]{}, api.ErrInvalid.With("cursor %.80q did not come from this list", in.Cursor)
		}
		where.And("(at, id) < (?, ?)", at, id)
	}
	// The first filter given picks the index, and the others must not.
	equal := where.Key
	for _, filter := range [][2]string{{"target", in.Target}, {"operation", in.Operation}, {"actor", in.Actor}} {
		if column, value := filter[0], filter[1]; value != "" {
			equal(column, value)
			equal = func(column string, value any) { where.And(column+" || '' = ?", value) }
		}
	}
	if !in.Since.IsZero() {
		where.And("at >= ?", in.Since.UnixMilli())
	}
	query := `SELECT id, at, actor, token_id, operation, target, outcome, surface, input, request_id FROM audit_log` +
		where.String() + where.OrderBy("DESC", "at", "id") + ` LIMIT ` + where.Bind(in.Size()+1)
	entries, err := store.All(ctx, l.db.Read(), scanEntry, query, where.Args...)
	if err != nil {
		return api.Page[api.AuditEntry]{}, fmt.Errorf("list the audit log: %w", err)
	}
	return api.NewPage(in.PageInput, entries, func(last api.AuditEntry) string {
		return fmt.Sprintf("%d.%d", last.At.UnixMilli(), last.ID)
	}), nil
}

func scanEntry(row store.Row) (e api.AuditEntry, err error) {
	var at int64
	err = row.Scan(&e.ID, &at, &e.Actor, &e.TokenID, &e.Operation, &e.Target, &e.Outcome, &e.Surface, (*[]byte)(&e.Input), &e.RequestID)
	e.At = time.UnixMilli(at).UTC()
	return e, err
}

// Prune deletes the entries made before a time.
func (l *Log) Prune(ctx context.Context, before time.Time) error {
	for {
		deleted, err := l.db.Exec(ctx, `DELETE FROM audit_log WHERE id IN (SELECT id FROM audit_log WHERE at < $1 LIMIT $2)`, before.UnixMilli(), pruneBatch)
		if err != nil {
			return fmt.Errorf("prune the audit log: %w", err)
		}
		if deleted < pruneBatch {
			return nil
		}
	}
}
