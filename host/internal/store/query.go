package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// Querier is a transaction or the read pool.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Row is one result row.
type Row interface {
	Scan(dest ...any) error
}

// One scans the query's first row. With none the error is [sql.ErrNoRows].
func One[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) (T, error) {
	return scan(q.QueryRowContext(ctx, query, args...))
}

// All scans every row of the query. The slice is not nil.
func All[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// Value scans a row of one column.
func Value[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// Where collects the conditions of a query that has optional filters.
type Where struct {
	conditions []string
	// leader is the first column given to [Where.Key].
	leader string
	// Args holds the values bound so far.
	Args []any
}

// And adds a condition, in which each ? stands for the next of args.
func (w *Where) And(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", w.Bind(arg), 1)
	}
	w.conditions = append(w.conditions, "("+condition+")")
}

// Key adds column = value, for a column of an index that goes on with the
// columns of [Where.OrderBy]. Call it in the index's order.
//
// Given a plain equality, PostgreSQL may walk another index that has the order
// alone and filter it, which for a rare value reads the whole table. It takes
// no IN list for a constant, so only the right index can sort by the first key.
func (w *Where) Key(column string, value any) {
	if w.leader != "" {
		w.And(column+" = ?", value)
		return
	}
	w.leader = column
	w.And(column+" IN (?, ?)", value, value)
}

// OrderBy returns the ORDER BY clause, with direction after each column.
func (w *Where) OrderBy(direction string, columns ...string) string {
	if w.leader != "" {
		columns = append([]string{w.leader}, columns...)
	}
	return "ORDER BY " + strings.Join(columns, " "+direction+", ") + " " + direction
}

// Bind adds a value to Args and returns its placeholder.
func (w *Where) Bind(arg any) string {
	w.Args = append(w.Args, arg)
	return "$" + strconv.Itoa(len(w.Args))
}

// String returns the WHERE clause with a space on each side, or just a space.
func (w *Where) String() string {
	if len(w.conditions) == 0 {
		return " "
	}
	return " WHERE " + strings.Join(w.conditions, " AND ") + " "
}
