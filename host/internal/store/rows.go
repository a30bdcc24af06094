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

// RowWriter runs a statement for the rows that it is given, many at a time.
type RowWriter struct {
	ctx    context.Context
	tx     *Tx
	rows   *Rows
	values []any
}

// Rows returns a writer, whose last rows wait for [RowWriter.Flush].
func (tx *Tx) Rows(ctx context.Context, rows *Rows) *RowWriter {
	return &RowWriter{ctx: ctx, tx: tx, rows: rows}
}

// Add takes one row's values.
func (w *RowWriter) Add(values ...any) {
	w.values = append(w.values, values...)
	if count := len(w.values) / w.rows.Width; count == maxRowsPerStatement || count == rowsPerStint && w.tx.pacer != nil {
		_ = w.Flush()
	}
}

// Flush runs the rows that wait, and returns the transaction's first error.
func (w *RowWriter) Flush() error {
	for values := w.values; len(values) > 0 && w.tx.failure == nil; {
		if w.tx.pacer.due() {
			w.tx.pacer.rest()
		}
		// Powers of two keep the number of distinct statements small.
		count := 1 << (bits.Len(uint(len(values)/w.rows.Width)) - 1)
		_, _ = w.tx.ExecContext(w.ctx, w.rows.spell(rowsShape{count, w.tx.db.postgres}), values[:count*w.rows.Width]...)
		values = values[count*w.rows.Width:]
	}
	w.values = w.values[:0]
	return w.tx.failure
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
	if !shape.postgres {
		// Otherwise SQLite copies each page that the statement changes, to undo it alone.
		query = strings.Replace(query, "INSERT INTO", "INSERT OR FAIL INTO", 1)
	}
	r.spelled.Store(shape, query)
	return query
}
