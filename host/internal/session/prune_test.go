package session

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
)

func TestPruneRemovesFilesThenLogsThenRecords(t *testing.T) {
	const day = 24 * time.Hour
	f := setup(t)
	request := f.request(script("echo done"), keyed(abi.Concurrency{Key: "old"}))
	id := f.submit(request).SessionID
	require.NoError(t, f.work(t.Context(), id))
	f.exec(`UPDATE sessions SET resume = 'conversation'`)
	unfinished := f.add(queueing)
	home := filepath.Join(f.data, "agents", id)
	pruneAfter := func(d time.Duration) {
		f.pass(d)
		require.NoError(t, f.Prune(t.Context(), Retention{Files: day, Logs: 3 * day, Records: 5 * day}))
	}

	pruneAfter(time.Hour)
	assert.DirExists(t, home)
	assert.True(t, f.get(id).Resumable)

	pruneAfter(day)
	assert.NoDirExists(t, home)
	assert.False(t, f.get(id).Resumable)
	assert.NotEmpty(t, f.events(id))

	pruneAfter(20 * day)
	assert.Empty(t, f.events(id))
	assert.Equal(t, Duplicate, f.submit(f.again(request)).Status, "uniqueness outlasts a short retention")

	pruneAfter(MinRecordAge)
	_, err := f.Get(t.Context(), ref(id))
	assert.ErrorIs(t, err, api.ErrNotFound)
	assert.Zero(t, f.usage().Counts[api.SessionSucceeded])
	for table, rows := range map[string]int64{"session_lanes": 1, "session_files": 0, "session_hours": 0, "session_starts": 0} {
		assert.Equal(t, rows, f.count(table), table)
	}
	assert.Equal(t, unfinished, f.next())
}
