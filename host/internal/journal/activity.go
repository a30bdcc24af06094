package journal

import (
	"context"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

func countActivity(ctx context.Context, tx *store.Tx, b *batch, now time.Time) error {
	var matches, failures int
	for _, o := range b.outcomes {
		if o.Status.Matched() {
			matches++
		} else if o.Status.Failed() {
			failures++
		}
	}
	if b.deliveries()+matches+failures == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO activity (hour, deliveries, matches, failures) VALUES ($1, $2, $3, $4)
		ON CONFLICT (hour) DO UPDATE SET deliveries = activity.deliveries + excluded.deliveries,
			matches = activity.matches + excluded.matches, failures = activity.failures + excluded.failures`,
		now.Truncate(time.Hour).UnixMilli(), b.deliveries(), matches, failures)
	return err
}

// Activity returns the counts of the last hours, the current one included, oldest first.
func (j *Journal) Activity(ctx context.Context, hours int) ([]api.ActivityHour, error) {
	j.catchUp()
	first := time.Now().UTC().Truncate(time.Hour).Add(-time.Duration(hours-1) * time.Hour)
	stored, err := store.All(ctx, j.db.Read(), func(row store.Row) (h api.ActivityHour, err error) {
		var start int64
		err = row.Scan(&start, &h.Deliveries, &h.Matches, &h.Failures)
		h.Start = time.UnixMilli(start).UTC()
		return h, err
	}, `SELECT hour, deliveries, matches, failures FROM activity WHERE hour >= $1`, first.UnixMilli())
	all := make([]api.ActivityHour, hours)
	for i := range all {
		all[i].Start = first.Add(time.Duration(i) * time.Hour)
	}
	for _, h := range stored {
		if i := int(h.Start.Sub(first) / time.Hour); i < hours {
			all[i] = h
		}
	}
	return all, err
}
