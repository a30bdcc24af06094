package journal

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// First is the earliest stored receipt of a delivery.
type First struct{ ID, ReceivedAt int64 }

// Firsts returns the first receipt of each receipt's delivery. A receipt that is
// not in the journal is its own.
func (j *Journal) Firsts(ctx context.Context, receipts []*Receipt) ([]First, error) {
	firsts := make([]First, len(receipts))
	var values store.Where
	var wanted []string
	var latest int64
	for i, r := range receipts {
		firsts[i], latest = First{r.ID, r.ReceivedAt}, max(latest, r.ID)
		if r.ID != 0 {
			wanted = append(wanted, fmt.Sprintf(`(%d, %s, %s)`, i, values.Bind(text.Storable(r.DeliveryID)), values.Bind(text.Storable(r.Source))))
		}
	}
	if len(wanted) == 0 {
		return firsts, nil
	}
	if err := j.reach(latest); err != nil {
		return nil, err
	}
	ids, err := j.stored(ctx)
	if err != nil {
		return nil, err
	}
	type found struct {
		index int
		First
	}
	// Given an IN list of delivery ids, PostgreSQL may read whole eras.
	all, err := store.All(ctx, j.db.Read(), func(row store.Row) (f found, err error) {
		err = row.Scan(&f.index, &f.ID, &f.ReceivedAt)
		return f, err
	}, `SELECT wanted.column1, id, received_at FROM (VALUES `+strings.Join(wanted, ", ")+`) wanted CROSS JOIN deliveries
		WHERE id = (SELECT min(d.id + 0) FROM deliveries d
			WHERE `+ids.eras()+` AND d.delivery_id = wanted.column2 AND d.source`+unindexed+` = wanted.column3)`, values.Args...)
	for _, f := range all {
		firsts[f.index] = f.First
	}
	return firsts, err
}
