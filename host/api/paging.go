package api

import (
	"cmp"
	"math"
	"strconv"
)

// DefaultPageSize applies when a list is given no limit.
const DefaultPageSize = 50

// PageInput is embedded in the input of every list.
type PageInput struct {
	Limit  int    `json:"limit,omitempty" min:"1" max:"500" doc:"Most items to return (default 50)"`
	Cursor string `json:"cursor,omitempty" doc:"The previous page's next"`
}

// Size is the number of items the page may hold.
func (p PageInput) Size() int { return cmp.Or(p.Limit, DefaultPageSize) }

// Before reads the cursor of a list that runs down a row number, newest first.
// Without a cursor it is above every row.
func (p PageInput) Before() (int64, error) {
	if p.Cursor == "" {
		return math.MaxInt64, nil
	}
	row, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil {
		return 0, ErrInvalid.With("cursor %q did not come from this list", p.Cursor)
	}
	return row, nil
}

// Page is one part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next" doc:"Cursor of the next page; empty on the last"`
}

// NewPage makes a page from up to in.Size()+1 rows. The extra row only shows
// that there is more; cursor gives the position of the last row kept.
func NewPage[T any](in PageInput, rows []T, cursor func(T) string) Page[T] {
	size := in.Size()
	if len(rows) <= size {
		return Page[T]{Items: rows}
	}
	return Page[T]{Items: rows[:size], Next: cursor(rows[size-1])}
}

// MapPage returns the page with each item converted.
func MapPage[T, U any](page Page[T], convert func(T) U) Page[U] {
	items := make([]U, len(page.Items))
	for i, item := range page.Items {
		items[i] = convert(item)
	}
	return Page[U]{Items: items, Next: page.Next}
}
