package journal

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

// unsynced writes a group of one delivery, as its leader does before the sync.
func unsynced(t *testing.T, j *Journal, deliveryID string) *group {
	g := &group{arrivals: []arrival{{Receipt: receipt(deliveryID, `{}`)}}, done: make(chan struct{})}
	g.packs = newPacks(g.arrivals, j.node)
	require.NoError(t, j.write(g))
	j.entrance.unsynced = append(j.entrance.unsynced, g)
	return g
}

func told(g *group) string {
	select {
	case <-g.done:
		return fmt.Sprint(g.arrivals[0].ID, " ", g.err)
	default:
		return "nothing"
	}
}

// recoverable returns the delivery ids that a restart would find, by receipt.
func recoverable(t *testing.T, folder string, committed int64) map[int64]string {
	_, packs, err := openIntake(crashed(t, folder), committed)
	require.NoError(t, err)
	found := map[int64]string{}
	for _, p := range packs {
		for i, e := range p.Entries {
			found[p.first+int64(i)] = e.DeliveryID
		}
	}
	return found
}

func TestASyncCoversEarlierGroupsAndNoLaterOne(t *testing.T) {
	j := openAt(t, storetest.OpenAt(t, t.TempDir(), ""), "one", t.TempDir())
	slow, quick, late := unsynced(t, j, "slow"), unsynced(t, j, "quick"), unsynced(t, j, "late")
	j.synced(quick, nil)
	j.synced(slow, nil)
	require.Equal(t, []string{"1 <nil>", "2 <nil>", "nothing"}, []string{told(slow), told(quick), told(late)})
	j.synced(late, nil)
	require.Equal(t, "3 <nil>", told(late))
}

func TestAFailedSyncRefusesEveryGroupThatWaits(t *testing.T) {
	for _, failing := range []string{"covered", "first", "second"} {
		t.Run(failing, func(t *testing.T) {
			folder := t.TempDir()
			j := openAt(t, storetest.OpenAt(t, t.TempDir(), ""), "one", folder)
			groups := map[string]*group{"covered": unsynced(t, j, "covered")}
			add(t, j, receipt("covering", `{}`), false)
			groups["first"], groups["second"] = unsynced(t, j, "first"), unsynced(t, j, "second")

			j.synced(groups[failing], errors.New("refused"))
			j.synced(groups["second"], nil)
			require.Equal(t, []string{"1 <nil>", "0 refused", "0 refused"}, []string{told(groups["covered"]), told(groups["first"]), told(groups["second"])})

			// Its record is as long as the first refused one, and ends where the second begins.
			require.EqualValues(t, 3, add(t, j, receipt("again", `{}`), false))
			require.Equal(t, map[int64]string{3: "again"}, recoverable(t, folder, 2))
		})
	}
}

func TestARefusedRecordCannotStandInForTheOneThatTookItsID(t *testing.T) {
	folder := t.TempDir()
	in, _, err := openIntake(folder, 0)
	require.NoError(t, err)
	write := func(deliveryID string, size int, committed int64) *pack {
		p := &pack{Entries: []entry{{DeliveryID: deliveryID}}, data: make([]byte, size)}
		require.NoError(t, in.append([]*pack{p}, committed))
		return p
	}
	for _, deliveryID := range []string{"fills file 0", "fills file 1", "fills file 0 again"} {
		write(deliveryID, intakeFileSize, max(in.last-1, 0))
	}
	in.retract(write("refused", 1, 1))
	write("acknowledged", 1, 2)
	require.Equal(t, map[int64]string{3: "fills file 0 again", 4: "acknowledged"}, recoverable(t, folder, 2))
	require.NoError(t, in.close(4))
}

func TestWhileEveryOtherSyncFailsExactlyTheAcknowledgedAreStored(t *testing.T) {
	j := openAt(t, storetest.OpenAt(t, t.TempDir(), ""), "one", t.TempDir())
	acknowledged := []string{"first"}
	add(t, j, receipt("first", `{}`), false)
	unsyncable, other, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, errors.Join(other.Close(), j.entrance.intake.current.handles[1].Close()))
	j.entrance.intake.current.handles[1] = unsyncable

	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for i := range 50 {
				name := fmt.Sprint(sender, strings.Repeat("-", i))
				_ = j.Append(receipt(name, `"`+name+`"`), func() { acknowledged = append(acknowledged, name) })
			}
		})
	}
	senders.Wait()
	require.Less(t, len(acknowledged), 201)
	var stored []string
	for r, err := range j.Scan(t.Context(), api.DeliveryFilter{}) {
		require.NoError(t, err)
		stored = append(stored, r.DeliveryID)
	}
	require.Equal(t, acknowledged, stored)
}
