package journal

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// sampleSize is how many entries of an index are read to judge how dense it is.
const sampleSize = 1000

// criterion is a part of a filter whose matches one index lists in id order.
// Queries call the deliveries table d.
type criterion struct {
	// table has rows for a delivery and a rule. If it is empty, the columns are d's.
	table  string
	equals []equality
}

// equality holds for every row if its value is empty.
type equality struct{ column, value string }

func criteria(f api.DeliveryFilter) (all []criterion) {
	if f.Status == api.DeliveryPending {
		all = append(all, criterion{table: "pending_calls"})
	}
	if f.Outcome != "" || f.Rule != "" {
		all = append(all, criterion{"outcomes", []equality{{"rule_id", f.Rule}, {"status", string(f.Outcome)}}})
	}
	for _, e := range []equality{{"event", f.Event}, {"source", f.Source}} {
		if e.value != "" {
			all = append(all, criterion{equals: []equality{e}})
		}
	}
	return all
}

// unindexed follows a column to keep the planner from using an index of it.
const unindexed = ` || ''`

// match returns the condition on the rows called alias, for which no index is used.
func (c criterion) match(where *store.Where, alias string) string {
	conditions := []string{"TRUE"}
	for _, e := range c.equals {
		if e.value != "" {
			conditions = append(conditions, alias+"."+e.column+unindexed+" = "+where.Bind(text.Storable(e.value)))
		}
	}
	return strings.Join(conditions, " AND ")
}

// entries selects the index's entries, and returns their table and the column of their ids.
func (c criterion) entries(where *store.Where) (from, id string) {
	from, alias, id := `deliveries d`, `d`, `d.id`
	if c.table != "" {
		from, alias, id = c.table+` c`, `c`, `c.delivery`
	}
	for _, e := range c.equals {
		if e.value != "" {
			where.Key(alias+"."+e.column, text.Storable(e.value))
		}
	}
	return from, id
}

// walk is [criterion.entries] with d, once for a delivery however many of its rules match.
func (c criterion) walk(where *store.Where) (from, id string) {
	if from, id = c.entries(where); c.table == "" {
		return from, id
	}
	where.And(`d.id = c.delivery`)
	where.And(`NOT EXISTS (SELECT 1 FROM ` + c.table + ` earlier WHERE earlier.delivery = c.delivery
		AND earlier.rule_id` + unindexed + ` < c.rule_id AND ` + c.match(where, "earlier") + `)`)
	return from + ` CROSS JOIN deliveries d`, id
}

// test keeps the rows of d that match, without leading the query.
func (c criterion) test(where *store.Where) {
	if c.table == "" {
		// PostgreSQL expects few rows to pass an equality, and would sort them all
		// for one page. It expects most to pass an inequality.
		where.And(`CASE WHEN ` + c.match(where, "d") + ` THEN 1 ELSE 0 END <> 0`)
		return
	}
	where.And(`(SELECT count(*) FROM ` + c.table + ` t WHERE t.delivery = d.id AND ` + c.match(where, "t") + `) > 0`)
}

// sparsest returns the position of the criterion whose sample reaches farthest
// into the span. SQLite keeps no figures by which it could choose for itself.
func (j *Journal) sparsest(ctx context.Context, all []criterion, ids Span, order order) (best int, err error) {
	if len(all) == 1 {
		return 0, nil
	}
	var farthest int64
	for i, c := range all {
		var where store.Where
		from, id := c.entries(&where)
		ids.bound(&where, id)
		reached, err := store.One(ctx, j.db.Read(), store.Value[int64],
			`SELECT `+id+` FROM `+from+where.String()+where.OrderBy(string(order), id)+` LIMIT 1 OFFSET `+strconv.Itoa(sampleSize), where.Args...)
		if errors.Is(err, sql.ErrNoRows) {
			return i, nil
		} else if err != nil {
			return 0, err
		}
		reach := reached - ids.First
		if order == newestFirst {
			reach = ids.Last - reached
		}
		if reach > farthest {
			best, farthest = i, reach
		}
	}
	return best, nil
}
