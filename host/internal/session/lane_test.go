package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
)

var (
	queueing    = keyed(abi.Concurrency{Key: "pull-7"})
	superseding = keyed(abi.Concurrency{Key: "pull-7", Mode: abi.ModeSupersede})
)

func TestQueueRunsAKeyInTheOrderReceived(t *testing.T) {
	f := setup(t)
	first, second, third := f.request(queueing), f.request(queueing), f.request(queueing)
	c, a, b := f.submit(third).SessionID, f.submit(first).SessionID, f.submit(second).SessionID

	_, err := f.claim(c)
	assert.ErrorContains(t, err, `waits for another session with the key "pull-7"`)
	for _, id := range []string{a, b, c} {
		require.Equal(t, id, f.next())
		assert.Empty(t, f.next())
		f.complete(id, 0)
	}
}

func TestAKeyBelongsToItsRule(t *testing.T) {
	f := setup(t)
	ids := []string{f.add(superseding), f.add(superseding, byRule("other"))}
	assert.Equal(t, ids, []string{f.next(), f.next()})
}

func TestAHeldSessionKeepsItsPlaceInTheQueue(t *testing.T) {
	f := setup(t)
	held, behind := f.add(queueing, onApproval), f.add(queueing)
	assert.Empty(t, f.next())
	f.cancel(held)
	assert.Equal(t, behind, f.next())
}

func TestSupersede(t *testing.T) {
	f := setup(t)
	late, oldest := f.request(superseding), f.request(superseding)
	claimed := f.submit(oldest).SessionID
	require.Equal(t, claimed, f.next())
	held := f.add(superseding, onApproval)
	newestRequest := f.request(superseding)
	newest := f.submit(newestRequest).SessionID

	assert.Equal(t, held, f.get(claimed).SupersededBy)
	assert.Equal(t, api.SessionCancelled, f.get(claimed).Status)
	assert.Equal(t, "superseded by "+newest, f.get(held).Reason)

	assert.Equal(t, Duplicate, f.submit(f.again(oldest)).Status)
	assert.Equal(t, newest, f.get(f.submit(late).SessionID).SupersededBy, "an older delivery that comes late gives way")
	for _, replay := range []Request{oldest, newestRequest} {
		replay.Generation = 1
		assert.Equal(t, api.SessionQueued, f.get(f.submit(f.again(replay)).SessionID).Status, "a forced replay runs")
	}
	assert.Equal(t, api.SessionQueued, f.get(newest).Status)
	assert.EqualValues(t, 1, f.usage().Sessions.Used, "only the claim was charged")
}

func TestSupersedeWithoutAJournalFollowsCreation(t *testing.T) {
	f := setup(t)
	unjournalled := func(r *Request, _ *abi.SessionRequest) { r.Receipt, r.FirstReceipt = 0, 0 }
	earlier, later := f.add(superseding, unjournalled), f.add(superseding, unjournalled)
	assert.Equal(t, later, f.get(earlier).SupersededBy)
}

func TestDebounceLetsOnlyTheLastOfTenStart(t *testing.T) {
	f := setup(t)
	var last string
	for range 10 {
		last = f.add(keyed(abi.Concurrency{Key: "pull-7", Mode: abi.ModeSupersede, Debounce: "1h"}))
		f.pass(30 * time.Minute)
		require.Empty(t, f.next())
	}
	session := f.get(last)
	assert.Equal(t, session.CreatedAt.Add(time.Hour), session.NotBefore)
	_, err := f.claim(last)
	assert.ErrorContains(t, err, "debounce")

	f.pass(30 * time.Minute)
	assert.Equal(t, last, f.next())
	assert.EqualValues(t, 9, f.usage().Counts[api.SessionCancelled])
}

func TestCooldownSpacesTheStartsOfAQueue(t *testing.T) {
	f := setup(t)
	cooling := keyed(abi.Concurrency{Key: "incident", Cooldown: "1h"})
	f.add(cooling)
	second := f.add(cooling)
	f.complete(f.next(), 0)
	f.pass(50 * time.Minute)
	assert.Empty(t, f.next())
	f.pass(10 * time.Minute)
	assert.Equal(t, second, f.next())
}

func TestSkip(t *testing.T) {
	f := setup(t)
	skipping := keyed(abi.Concurrency{Key: "incident", Mode: abi.ModeSkip, Cooldown: "1h"})
	only := f.add(skipping)
	assert.Equal(t, Result{Skipped, only, `key "incident" has a session that is queued`}, f.submit(f.request(skipping)))

	f.complete(f.next(), 0)
	f.pass(50 * time.Minute)
	assert.Contains(t, f.submit(f.request(skipping)).Reason, "cooling down")
	f.pass(10 * time.Minute)
	assert.Equal(t, f.add(skipping), f.next())
}

func TestWritersNeverShareADirectory(t *testing.T) {
	f := setup(t)
	repo := f.mkdir("repo")
	writer := f.add(writingIn(repo))
	require.Equal(t, writer, f.next())
	same, below, above := f.add(writingIn(repo)), f.add(writingIn(f.mkdir("repo/docs"))), f.add(writingIn(f.root))
	beside, reader := f.add(writingIn(f.mkdir("repo2"))), f.add()

	assert.Equal(t, []string{beside, reader, ""}, []string{f.next(), f.next(), f.next()})
	_, err := f.claim(same)
	assert.ErrorContains(t, err, "another session is writing in "+repo)
	f.complete(beside, 0)
	for _, id := range []string{same, below, above} {
		f.complete(writer, 0)
		writer = f.next()
		require.Equal(t, []string{id, ""}, []string{writer, f.next()})
	}
}

func TestTheSweepWakesWhenTheFirstDebounceEnds(t *testing.T) {
	f := setup(t)
	for i, place := range []option{byRule("reader"), writingIn(f.mkdir("b")), writingIn(f.mkdir("a"))} {
		debounce := time.Duration(30-i) * time.Minute
		id := f.add(script("true"), place, keyed(abi.Concurrency{Key: debounce.String(), Mode: abi.ModeQueue, Debounce: debounce.String()}))
		end := f.get(id).NotBefore
		assert.Equal(t, end, f.nextAlarm(t.Context(), end.Add(-time.Second)))
	}
}
