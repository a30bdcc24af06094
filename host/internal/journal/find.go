package journal

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Span is a range of receipt ids, both ends included.
type Span struct{ First, Last int64 }

// Len is the most receipts that the span can hold.
func (s Span) Len() int64 { return max(s.Last-s.First+1, 0) }

// bound spells the ids out. PostgreSQL takes a range of parameters for a narrow
// one, and would read all of it by the primary key.
func (s Span) bound(where *store.Where, id string) {
	where.And(fmt.Sprintf(`%s BETWEEN %d AND %d`, id, s.First, s.Last))
}

// eraSize is the divisor in the index of delivery ids.
const eraSize = 32768

// eras is the condition that lets a query of the span use that index.
func (s Span) eras() string {
	list := strconv.AppendInt(nil, s.First/eraSize, 10)
	for era := s.First/eraSize + 1; era <= s.Last/eraSize; era++ {
		list = strconv.AppendInt(append(list, ','), era, 10)
	}
	return fmt.Sprintf(`d.id / %d IN (%s)`, eraSize, list)
}

type order string

const (
	oldestFirst order = "ASC"
	newestFirst order = "DESC"
)

// Span returns the ids that the filter's Since and Until allow.
func (j *Journal) Span(ctx context.Context, filter api.DeliveryFilter) (s Span, err error) {
	j.catchUp()
	const firstFrom = `coalesce((SELECT id FROM packs WHERE stored_at >= $1 ORDER BY stored_at, id LIMIT 1), last_id + 1)`
	idAt := func(t time.Time) (int64, error) {
		return store.One(ctx, j.db.Read(), store.Value[int64], `SELECT `+firstFrom+` FROM journal_head`, t.UnixMilli())
	}
	s, err = j.stored(ctx)
	if err == nil && !filter.Since.IsZero() {
		s.First, err = idAt(filter.Since)
	}
	if err == nil && !filter.Until.IsZero() {
		s.Last, err = idAt(filter.Until)
		s.Last--
	}
	return s, err
}

// stored returns the ids that the tables may hold.
func (j *Journal) stored(ctx context.Context) (s Span, err error) {
	err = j.db.Read().QueryRowContext(ctx, `SELECT coalesce((SELECT min(id) FROM packs), last_id + 1), last_id FROM journal_head`).Scan(&s.First, &s.Last)
	return s, err
}

// find walks the index that holds the fewest candidates and tests them against
// the rest of the filter, so that its cost follows the page and not the journal.
func (j *Journal) find(ctx context.Context, f api.DeliveryFilter, ids Span, order order, limit int) ([]row, error) {
	var where store.Where
	from, id, tests := `deliveries d`, `d.id`, criteria(f)
	if f.DeliveryID != "" {
		id = `d.id + 0`
		where.And(ids.eras())
		where.And(`d.delivery_id = ?`, text.Storable(f.DeliveryID))
		where.And(id+` BETWEEN CAST(? AS BIGINT) AND CAST(? AS BIGINT)`, ids.First, ids.Last)
	} else if len(tests) == 0 {
		ids.bound(&where, id)
	} else {
		i, err := j.sparsest(ctx, tests, ids, order)
		if err != nil {
			return nil, err
		}
		from, id = tests[i].walk(&where)
		ids.bound(&where, id)
		tests = slices.Delete(tests, i, i+1)
	}
	for _, c := range tests {
		c.test(&where)
	}
	if f.Status == api.DeliveryDone {
		// Given NOT EXISTS, PostgreSQL may read the whole table, dead rows included.
		where.And(`(SELECT count(*) FROM pending_calls WHERE delivery = d.id) < 1`)
	}
	query := `SELECT ` + rowColumns + ` FROM ` + from + where.String() + where.OrderBy(string(order), id) + ` LIMIT ` + where.Bind(limit)
	return store.All(ctx, j.db.Read(), scanRow, query, where.Args...)
}
