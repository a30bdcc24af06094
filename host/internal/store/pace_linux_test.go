package store_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

// This fails if a new SQLite driver stops calling the replaced pwrite.
func TestAPacedWriteRestsAmongItsRowsAndInsideItsCommit(t *testing.T) {
	db, data := storetest.OpenAt(t, t.TempDir(), ""), bytes.Repeat([]byte("payload"), 1000)
	insert := &store.Rows{Width: 2, Query: `INSERT INTO packs (id, data, count, stored_at, size) SELECT *, 1, 0, 0 FROM (VALUES {{rows}})`}
	rests, phase := map[string]int{}, "rows"
	hurried := func() bool {
		rests[phase]++
		return rests[phase] > 10
	}
	require.NoError(t, db.WritePaced(t.Context(), store.Pace{Span: time.Second, Hurried: hurried}, func(tx *store.Tx) error {
		defer func() { phase = "commit" }()
		packs := tx.Rows(t.Context(), insert)
		for id := range 1003 {
			packs.Add(id, data)
		}
		return packs.Flush()
	}))
	phase = "unpaced"
	changed, err := db.Exec(t.Context(), `DELETE FROM packs WHERE data = $1`, data)
	require.NoError(t, err)

	require.EqualValues(t, 1003, changed)
	require.Positive(t, rests["rows"])
	require.Positive(t, rests["commit"])
	require.Zero(t, rests["unpaced"])
}
