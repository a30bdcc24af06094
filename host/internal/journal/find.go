package journal

import (
	"context"
	"fmt"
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
	oldestFirst order = " ASC"
	newestFirst order = " DESC"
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

// find walks the table that holds the fewest candidates, so that its cost
// follows the page and not the journal.
func (j *Journal) find(ctx context.Context, f api.DeliveryFilter, ids Span, order order, limit int) ([]row, error) {
	var where store.Where
	equal := func(column, value string) {
		if value != "" {
			where.And(column+" = ?", text.Storable(value))
		}
	}
	from, id, unindexed := `deliveries d`, `d.id`, ` || ''`
	const pending = `EXISTS (SELECT 1 FROM pending_calls WHERE delivery = d.id)`
	switch {
	case f.Outcome != "" || f.Rule != "":
		from, id = `outcomes o CROSS JOIN deliveries d`, `o.delivery`
		equal(`o.status`, string(f.Outcome))
		equal(`o.rule_id`, f.Rule)
		where.And(`d.id = o.delivery`)
		// One row for a delivery, however many of its outcomes match.
		if f.Rule == "" {
			where.And(`NOT EXISTS (SELECT 1 FROM outcomes WHERE delivery = o.delivery AND rule_id < o.rule_id AND status || '' = o.status)`)
		}
	case f.DeliveryID != "":
		id = `d.id + 0`
		where.And(ids.eras())
	case f.Status == api.DeliveryPending:
		from, id = `pending_calls p CROSS JOIN deliveries d`, `p.delivery`
		where.And(`d.id = p.delivery`)
		where.And(`NOT EXISTS (SELECT 1 FROM pending_calls WHERE delivery = p.delivery AND rule_id || '' < p.rule_id)`)
	default:
		unindexed = ""
	}
	equal(`d.delivery_id`, f.DeliveryID)
	equal(`d.source`+unindexed, f.Source)
	equal(`d.event`+unindexed, f.Event)
	switch f.Status {
	case api.DeliveryPending:
		where.And(pending)
	case api.DeliveryDone:
		where.And(`NOT ` + pending)
	}
	where.And(id+` BETWEEN CAST(? AS BIGINT) AND CAST(? AS BIGINT)`, ids.First, ids.Last)
	query := `SELECT ` + rowColumns + ` FROM ` + from + where.String() + `ORDER BY ` + id + string(order) + ` LIMIT ` + where.Bind(limit)
	return store.All(ctx, j.db.Read(), scanRow, query, where.Args...)
}
