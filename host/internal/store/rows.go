package store

import (
	"context"
	"math/bits"
	"strconv"
	"strings"
	"sync"
)

const maxRowsPerStatement = 64

// Rows is a statement that takes any number of rows at once. It is safe for
// concurrent use.
type Rows struct {
	// Query has {{rows}} where the rows go, as in "INSERT INTO t VALUES {{rows}}"
	// or "WHERE id IN ({{rows}})", and no placeholder of its own.
	Query string
	// Width is the number of values in a row.
	Width int

	spelled sync.Map
}

type rowsShape struct {
	count    int
	postgres bool
}

// ExecRows runs the statement for values, which holds the rows one after another.
func (tx *Tx) ExecRows(ctx context.Context, rows *Rows, values []any) error {
	for len(values) > 0 {
		// Powers of two keep the number of distinct statements small.
		count := min(1<<(bits.Len(uint(len(values)/rows.Width))-1), maxRowsPerStatement)
		query := rows.spell(rowsShape{count, tx.db.postgres})
		if _, err := tx.ExecContext(ctx, query, values[:count*rows.Width]...); err != nil {
			return err
		}
		values = values[count*rows.Width:]
	}
	return nil
}

func (r *Rows) spell(shape rowsShape) string {
	if query, ok := r.spelled.Load(shape); ok {
		return query.(string)
	}
	rows, row := make([]string, shape.count), make([]string, r.Width)
	for i := range rows {
		for j := range row {
			// SQLite finds each numbered parameter by a linear search.
			row[j] = "?"
			if shape.postgres {
				row[j] = "$" + strconv.Itoa(i*r.Width+j+1)
			}
		}
		rows[i] = "(" + strings.Join(row, ",") + ")"
	}
	query := strings.Replace(r.Query, "{{rows}}", strings.Join(rows, ","), 1)
	r.spelled.Store(shape, query)
	return query
}
