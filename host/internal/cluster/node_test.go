package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

func living(t *testing.T, db *store.DB) []string {
	ids, err := store.All(t.Context(), db.Read(), store.Value[string], `SELECT id FROM nodes`)
	require.NoError(t, err)
	return ids
}

func TestRestartReplacesTheEarlierProcess(t *testing.T) {
	db, folder := storetest.Open(t), t.TempDir()
	first, err := Join(t.Context(), db, folder)
	require.NoError(t, err)
	second, err := Join(t.Context(), db, folder)
	require.NoError(t, err)

	require.Equal(t, first.Name(), second.Name())
	require.NotEqual(t, first.ID(), second.ID())
	require.Equal(t, []string{second.ID()}, living(t, db))

	require.NoError(t, second.Leave(t.Context()))
	require.Empty(t, living(t, db))
}

func TestSilentNodeIsEvicted(t *testing.T) {
	db := storetest.Open(t)
	node, err := Join(t.Context(), db, t.TempDir())
	require.NoError(t, err)
	_, err = db.Exec(t.Context(), `INSERT INTO nodes (id, name, seen_at) VALUES ('silent', 'other', 0)`)
	require.NoError(t, err)

	require.NoError(t, node.beat(t.Context(), false))
	require.Len(t, living(t, db), 2)
	require.NoError(t, node.beat(t.Context(), true))
	require.Equal(t, []string{node.ID()}, living(t, db))
}
