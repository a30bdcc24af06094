package journal

import (
	"context"
	"time"

	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	// packsPerPrune keeps each transaction short, since appends wait for it.
	packsPerPrune = 32
	// activityKept is the longest time that an operator can look back.
	activityKept = 31 * 24 * time.Hour
)

type packInfo struct{ id, count, storedAt, bytes int64 }

// Size estimates the bytes that the stored deliveries take.
func (j *Journal) Size(ctx context.Context) (int64, error) {
	return store.One(ctx, j.db.Read(), store.Value[int64], `SELECT bytes FROM journal_head`)
}

// Prune removes the oldest deliveries while they were stored before the cutoff
// or the journal is above maxBytes, and returns how many. A pending delivery
// stays, with those compressed beside it, and so does one that is still in the intake.
func (j *Journal) Prune(ctx context.Context, cutoff time.Time, maxBytes int64) (removed int64, err error) {
	j.db.AwaitLull()
	for after, more := int64(0), true; more; {
		var count int64
		err := j.db.Write(ctx, func(tx *store.Tx) (err error) {
			count, after, more, err = prunePacks(ctx, tx, after, cutoff.UnixMilli(), maxBytes)
			return err
		})
		if err != nil {
			return removed, err
		}
		removed += count
	}
	return removed, j.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM activity WHERE hour < $1`, time.Now().Add(-activityKept).UnixMilli()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM rulesets WHERE used_at < coalesce((SELECT min(stored_at) FROM packs), $1) - $2`,
			time.Now().UnixMilli(), 2*rulesetRefresh.Milliseconds())
		return err
	})
}

// prunePacks removes some of the packs above the id after, and returns where to go on.
func prunePacks(ctx context.Context, tx *store.Tx, after, cutoff, maxBytes int64) (removed, next int64, more bool, err error) {
	bytes, err := store.One(ctx, tx, store.Value[int64], `UPDATE journal_head SET bytes = bytes RETURNING bytes`)
	if err != nil {
		return 0, 0, false, err
	}
	packs, err := store.All(ctx, tx, func(row store.Row) (p packInfo, err error) {
		err = row.Scan(&p.id, &p.count, &p.storedAt, &p.bytes)
		return p, err
	}, `SELECT id, count, stored_at, length(data) FROM packs WHERE id > $1 ORDER BY id LIMIT $2`, after, packsPerPrune)
	if err != nil {
		return 0, 0, false, err
	}
	more = len(packs) == packsPerPrune
	for _, p := range packs {
		if p.storedAt >= cutoff && bytes <= maxBytes {
			more = false
			break
		}
		next = p.id
		gone, err := removePack(ctx, tx, p)
		if err != nil {
			return 0, 0, false, err
		}
		if gone {
			removed, bytes = removed+p.count, bytes-p.bytes-p.count*rowOverhead
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE journal_head SET bytes = $1`, bytes)
	return removed, next, more, err
}

func removePack(ctx context.Context, tx *store.Tx, p packInfo) (bool, error) {
	last := p.id + p.count - 1
	gone, err := tx.Changed(ctx, `DELETE FROM packs WHERE id = $1
		AND NOT EXISTS (SELECT 1 FROM pending_calls WHERE delivery BETWEEN $1 AND $2)`, p.id, last)
	if err != nil || gone == 0 {
		return false, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM outcomes WHERE delivery BETWEEN $1 AND $2`, p.id, last); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM deliveries WHERE id BETWEEN $1 AND $2`, p.id, last)
	return err == nil, err
}
