package dispatch

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

func TestStuckRulesBacklogWaitsOnDiskAndRunsInOrder(t *testing.T) {
	f, gate := start(t), make(chan struct{})
	f.register(matching("stuck", 1, gate))
	f.register(matching("quick", 1, nil))
	all := f.dispatch(2*limitWithJournal.calls + 10)

	f.await(func() bool { return len(f.asked("quick")) == len(all) })
	require.Equal(t, all, f.asked("quick"))
	f.await(func() bool { return f.backlog()["stuck"] == int64(2*limitWithJournal.calls) && f.airborne.Load() <= 10 })
	require.Equal(t, []api.Outcome{
		{RuleID: "quick", Version: 1, Status: api.OutcomeSession, SessionID: "session-5"},
		{RuleID: "stuck", Version: 1, Status: api.OutcomePending},
	}, f.outcomes(5))

	close(gate)
	f.awaitSettled()
	require.Equal(t, all, f.asked("stuck"))
}

func TestFullBacklogIsRefusedWithoutAJournal(t *testing.T) {
	f, gate := start(t, func(o *Options) { o.Forget = true }), make(chan struct{})
	f.register(matching("stuck", 1, gate))
	accepted := 0
	for f.Dispatch(delivery(accepted)) == nil {
		accepted++
	}
	require.InDelta(t, limitWithoutJournal.calls, accepted, 1)

	close(gate)
	f.awaitSettled()
	require.Len(t, f.asked("stuck"), accepted)
	stored, err := f.Journal.List(t.Context(), api.DeliveryListInput{})
	require.NoError(t, err)
	require.Empty(t, stored.Items)
}

func TestUpdateUnderLoadRunsEachDeliveryOnOneVersion(t *testing.T) {
	f := start(t)
	registration := f.register(matching("rule", 1, nil))
	ctx, stop := context.WithCancel(t.Context())
	var updating sync.WaitGroup
	updating.Go(func() {
		for version := 2; sleep(ctx, time.Millisecond); version++ {
			registration.Replace(matching("rule", version, nil))
		}
	})
	all := f.dispatch(300)
	stop()
	updating.Wait()
	f.awaitSettled()

	require.Equal(t, all, f.asked("rule"))
	for _, request := range f.requests {
		require.Equal(t, request.RuleVersion, f.outcomes(request.Receipt)[0].Version)
	}
}

func TestQueuedCallMeetsTheNewVersionsFilter(t *testing.T) {
	f := start(t)
	f.register(matching("rule", 1, make(chan struct{})))
	f.dispatch(1)
	f.lanes["rule"].stop(paused)

	narrower := matching("rule", 2, nil)
	narrower.Events = []string{"push"}
	f.register(narrower)
	f.recover()
	f.awaitSettled()
	require.Equal(t, []api.Outcome{{RuleID: "rule", Version: 2, Status: api.OutcomeFiltered}}, f.outcomes(1))
}

func TestHostFaultsDoNotSettleACall(t *testing.T) {
	f := start(t)
	f.storeErr = errors.New("disk full")
	rule, faults := matching("rule", 1, nil), 1
	answer := rule.Run
	rule.Run = func(ctx context.Context, doc *document.Document, trace *sandbox.Trace) (sandbox.Result, error) {
		if faults--; faults >= 0 {
			return sandbox.Result{}, sandbox.ErrUnavailable
		}
		return answer(ctx, doc, trace)
	}
	f.register(rule)
	all := f.dispatch(3)
	f.awaitSettled()
	require.Equal(t, all, f.asked("rule"))
}

func TestNextProcessRunsOnlyWhatACrashLeftUnsettled(t *testing.T) {
	db, folder := storetest.Open(t), t.TempDir()
	crashed := startOn(t, db, folder)
	for _, id := range []string{"slow", "removed"} {
		crashed.register(matching(id, 1, make(chan struct{})))
	}
	crashed.register(matching("quick", 1, nil))
	all := crashed.dispatch(claimSize + 5)
	crashed.await(func() bool { return crashed.outcomes(int64(len(all)))[0].Status == api.OutcomeSession })
	crashed.Journal.Close() // nothing it does from now on is stored

	f := startOn(t, db, folder)
	for _, id := range []string{"slow", "quick", "newer"} {
		f.register(matching(id, 1, nil))
	}
	f.recover()
	f.awaitSettled()
	require.Equal(t, all, f.asked("slow"))
	require.Empty(t, f.asked("quick"))
	require.Empty(t, f.asked("newer"))
	require.Equal(t, api.OutcomeRemoved, f.outcomes(1)[1].Status)
}

func TestIngressOnlyNodeLeavesDeliveriesToAnother(t *testing.T) {
	db := storetest.Open(t)
	all := startOn(t, db, t.TempDir(), func(o *Options) { o.IngressOnly = true }).dispatch(3)

	f := startOn(t, db, t.TempDir())
	require.Empty(t, f.outcomes(1))
	f.register(matching("rule", 1, nil))
	f.recover()
	f.awaitSettled()
	require.Equal(t, all, f.asked("rule"))
	require.Equal(t, api.OutcomeSession, f.outcomes(1)[0].Status)
}

func TestDisposalSettlesTheBacklog(t *testing.T) {
	f := start(t)
	registration := f.register(matching("stuck", 1, make(chan struct{})))
	all := f.dispatch(limitWithJournal.calls + 10)
	registration.Dispose()
	f.awaitSettled()
	for _, id := range []int{1, 2, len(all)} {
		require.Equal(t, api.OutcomeRemoved, f.outcomes(int64(id))[0].Status)
	}
	require.Empty(t, f.asked("stuck"))
}

func TestShadowRecordsTheAnswerAndMakesNoSession(t *testing.T) {
	f, rule := start(t), matching("rule", 1, nil)
	rule.Shadow = true
	f.register(rule)
	f.dispatch(1)
	f.awaitSettled()
	require.Equal(t, []api.Outcome{{RuleID: "rule", Version: 1, Status: api.OutcomeShadow, Answer: []byte(`{}`)}}, f.outcomes(1))
	require.Empty(t, f.asked("rule"))
}

func TestReplayKeepsTheFirstReceiptsPlace(t *testing.T) {
	f := start(t)
	f.register(matching("a", 1, nil))
	f.register(matching("b", 1, nil))
	f.dispatch(2)
	f.awaitSettled()
	original, err := f.Journal.Reader().Read(t.Context(), 1)
	require.NoError(t, err)

	id, err := f.Replay(original, "b", true)
	require.NoError(t, err)
	f.awaitSettled()
	require.Equal(t, []int{1, 2}, f.asked("a"))
	require.Equal(t, []int{1, 2, 1}, f.asked("b"))
	last := f.requests[4]
	require.Equal(t, []int64{id, id, 1, 1}, []int64{last.Receipt, last.Generation, last.FirstReceipt, last.FirstReceivedAt})

	_, err = f.Replay(original, "missing", false)
	require.ErrorIs(t, err, api.ErrNotFound)
}

func TestCallWaitsForAnOutcomeThatWentByWayOfTheDisk(t *testing.T) {
	f := start(t)
	stuck := f.register(matching("rule", 1, make(chan struct{})))
	answered := make(chan api.Outcome)
	go func() {
		outcome, _ := f.Call(t.Context(), "rule", delivery(7))
		answered <- outcome
	}()
	f.await(func() bool { return len(f.backlog()) > 0 })
	stuck.Pause()
	f.register(matching("rule", 1, nil))
	f.recover()
	require.Equal(t, "session-7", (<-answered).SessionID)
}
