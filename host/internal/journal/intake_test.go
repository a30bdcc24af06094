package journal

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

// crashed returns a folder with the intake files as they stand.
func crashed(t *testing.T, folder string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(folder)))
	return copied
}

func TestAcknowledgedDeliveriesOutliveAProcessThatNeverCommittedThem(t *testing.T) {
	db, folder := storetest.OpenAt(t, t.TempDir(), ""), t.TempDir()
	before := openAt(t, db, "before", folder)
	add(t, before, receipt("committed", `{}`), false)
	require.NoError(t, before.Flush())
	rename(t, db, "journal_head", "broken")
	pending := add(t, before, receipt("pending", `{"a":"b"}`), true)
	require.NoError(t, before.Close())
	rename(t, db, "broken", "journal_head")

	for _, node := range []string{"after", "after again"} {
		after := openAt(t, db, node, crashed(t, folder))
		require.Equal(t, []string{"2", "1"}, listed(t, after, api.DeliveryFilter{}))
		require.Equal(t, "pending: a=pending b=pending pushes=filtered", statuses(t, after, pending))
		read, err := after.Reader().Read(t.Context(), pending)
		require.NoError(t, err)
		require.JSONEq(t, `{"a":"b"}`, string(read.Event.Payload))
		unclaimed, err := after.Unclaimed(t.Context())
		require.NoError(t, err)
		require.Equal(t, []Call{{Receipt: pending}}, unclaimed)
		require.NoError(t, after.Close())
	}
}

func TestACleanStopLeavesNoIntake(t *testing.T) {
	folder := t.TempDir()
	j := openAt(t, storetest.OpenAt(t, t.TempDir(), ""), "one", folder)
	add(t, j, receipt("d", `{}`), false)
	require.FileExists(t, filepath.Join(folder, IntakeFiles[0]))
	require.NoError(t, j.Close())
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
	require.ErrorIs(t, j.Append(receipt("late", `{}`), nil), ErrClosed)
}

func TestADeliveryThatTheIntakeCannotTakeIsRefusedAndTakesNoID(t *testing.T) {
	folder := t.TempDir()
	j := openAt(t, storetest.OpenAt(t, t.TempDir(), ""), "one", folder)
	obstacle := filepath.Join(folder, IntakeFiles[0])
	require.NoError(t, os.Mkdir(obstacle, 0o700))
	require.ErrorContains(t, j.Append(receipt("lost", `{}`), func() { t.Error("announced") }), "write the journal")
	require.NoError(t, os.Remove(obstacle))
	require.EqualValues(t, 1, add(t, j, receipt("kept", `{}`), false))
}

// However appends, commits and restarts interleave, and wherever the last write
// is torn, the files give back exactly what was acknowledged and not committed.
func TestIntakeRecoversWhatIsUncommitted(t *testing.T) {
	random, folder := rand.New(rand.NewPCG(7, 7)), t.TempDir()
	var committed int64
	var uncommitted []*pack
	var in *intake
	restart := func() {
		var recovered []*pack
		var err error
		in, recovered, err = openIntake(folder, committed)
		require.NoError(t, err)
		require.Len(t, recovered, len(uncommitted))
		for i, p := range recovered {
			require.Equal(t, uncommitted[i].first, p.first)
			require.Equal(t, uncommitted[i].Entries, p.Entries)
			require.True(t, bytes.Equal(uncommitted[i].data, p.data))
		}
	}
	commit := func(count int) {
		if count > 0 {
			committed, uncommitted = uncommitted[count-1].last(), uncommitted[count:]
		}
	}
	restart()
	for step := range 200 {
		if in.full(committed) {
			commit(len(uncommitted))
		}
		require.Less(t, in.other.size, int64(maxIntakeFileSize+intakeFileSize/2))
		size := []int{1, 1000, intakeFileSize / 3}[random.IntN(3)]
		p := &pack{Entries: make([]entry, 1+random.IntN(3)), data: bytes.Repeat([]byte{byte(step)}, size)}
		p.Entries[0] = entry{DeliveryID: "\x00\"é", Size: int64(step), Pending: true}
		require.NoError(t, in.append([]*pack{p}, committed))
		uncommitted = append(uncommitted, p)

		switch random.IntN(12) {
		case 0, 1:
			commit(random.IntN(len(uncommitted) + 1))
		case 2:
			_, err := in.current.handles[0].WriteAt([]byte{^byte(step)}, in.current.size-1-random.Int64N(int64(size)))
			require.NoError(t, err)
			uncommitted = uncommitted[:len(uncommitted)-1]
			fallthrough
		case 3:
			require.NoError(t, in.close(-1))
			restart()
		}
	}
	require.NoError(t, in.close(committed))
}
