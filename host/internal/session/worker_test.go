package session

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// work is River delivering the session's job to this node.
func (f *fixture) work(ctx context.Context, id string) error {
	job := &river.Job[runArgs]{JobRow: &rivertype.JobRow{ID: f.receipts.Add(1)}, Args: runArgs{id}}
	return (&worker{service: f.Service}).Work(ctx, job)
}

func TestAnAgentRunsFailsAndIsRetried(t *testing.T) {
	f := setup(t).run()
	id := f.add(script(`[ -e fixed ] || { echo broken >&2; exit 3; }; printf 'all well'`))
	session := f.wait(id)
	assert.Equal(t, api.SessionFailed, session.Status)
	assert.Contains(t, session.Reason, "broken")
	_, err := f.FollowUp(t.Context(), api.SessionFollowUpInput{SessionRef: ref(id), Prompt: "More"})
	assert.ErrorContains(t, err, "cannot be continued")

	f.touch("fixed")
	_, err = f.Retry(t.Context(), ref(id))
	require.NoError(t, err)
	session = f.wait(id)
	assert.Equal(t, []any{api.SessionSucceeded, "", "all well", 2}, []any{session.Status, session.Reason, session.Result, session.Run})
	assert.Equal(t, []string{
		"status: running", "stderr: broken", "status: failed",
		"status: queued", "status: running", "message: all well", "status: succeeded",
	}, f.events(id))
	assert.EqualValues(t, 2, f.usage().Sessions.Used)
}

func TestConcurrencyIsBoundedAcrossNodes(t *testing.T) {
	w := newWorld(t)
	w.settings.Limits.Concurrent = 2
	nodes := w.nodes()
	nodes[0].add(blocked("a"))
	nodes[1].add(blocked("b"))
	third := nodes[2].add(blocked("c"))
	w.awaitFile("a.started")
	w.awaitFile("b.started")
	nodes[2].pass(0)
	assert.Equal(t, api.Budget{Used: 2, Limit: 2}, nodes[2].usage().Concurrent)
	assert.Equal(t, api.SessionQueued, nodes[2].get(third).Status)

	w.touch("a.go")
	w.awaitFile("c.started")
}

func TestCancelFromAnotherNodeStopsTheAgent(t *testing.T) {
	nodes := newWorld(t).nodes()
	id := nodes[0].add(blocked("a"))
	nodes[0].awaitFile("a.started")
	nodes[1].cancel(id)
	assert.Equal(t, api.SessionCancelled, nodes[2].wait(id).Status)
	assert.Equal(t, api.SessionCancelled, nodes[1].cancel(id).Status)
	assert.Zero(t, nodes[0].usage().Concurrent.Used)
}

func TestASuccessorStartsOnlyOnceTheSupersededAgentIsGone(t *testing.T) {
	f := setup(t).run()
	earlier := f.add(superseding, script(`echo $$ > pid; touch started; exec sleep 600`))
	f.awaitFile("started")
	later := f.add(superseding, script(`kill -0 $(cat pid) 2>/dev/null || printf alone`))
	assert.Equal(t, "alone", f.wait(later).Result)
	assert.Equal(t, "superseded by "+later, f.get(earlier).Reason)
}

func TestTimeout(t *testing.T) {
	f := setup(t)
	f.limit(func(l *Limits) { l.Timeout = 100 * time.Millisecond })
	session := f.run().wait(f.add(blocked("a")))
	assert.Equal(t, api.SessionFailed, session.Status)
	assert.Contains(t, session.Reason, "timed out after 100ms (limits.sessions.timeout)")
}

func TestADebouncedAgentStartsByItself(t *testing.T) {
	f := setup(t).run()
	session := f.wait(f.add(script("true"), keyed(abi.Concurrency{Key: "k", Debounce: "200ms"})))
	assert.GreaterOrEqual(t, session.StartedAt.Sub(session.CreatedAt), 200*time.Millisecond)
}

func TestAfterACrashRunningIsInterruptedAndQueuedRuns(t *testing.T) {
	f := setup(t)
	wasRunning, behind := f.add(queueing, script("touch twice")), f.add(queueing, script("true"))
	require.NoError(t, f.change(t.Context(), func(c *change) error {
		r, err := find(c.ctx, c.tx, wasRunning)
		require.NoError(t, err)
		return c.start(r, f.node.ID()+"/1", 0)
	}))
	jobLost := f.add(script("true"))
	f.exec(`DELETE FROM river_job WHERE id = (SELECT MAX(id) FROM river_job)`)

	f = f.boot(f.db, f.data).run()
	assert.Equal(t, api.SessionInterrupted, f.wait(wasRunning).Status)
	assert.Equal(t, api.SessionSucceeded, f.wait(behind).Status)
	f.pass(pickupLimit)
	assert.Equal(t, api.SessionSucceeded, f.wait(jobLost).Status)
	assert.NoFileExists(t, f.root+"/twice")
}

func TestARepeatedOrCancelledJobStartsNothing(t *testing.T) {
	f := setup(t)
	id, cancelled := f.add(script("echo ran >> runs")), f.add(script("echo ran >> runs"))
	f.cancel(cancelled)
	for _, id := range []string{id, id, cancelled, "webhook-removed"} {
		require.NoError(t, f.work(t.Context(), id))
	}
	runs, err := os.ReadFile(f.root + "/runs")
	require.NoError(t, err)
	assert.Equal(t, "ran\n", string(runs))
	assert.EqualValues(t, 1, f.usage().Sessions.Used)
}

func TestShutdownInterruptsARunningAgent(t *testing.T) {
	f := setup(t)
	id := f.add(blocked("a"))
	ctx, shutDown := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- f.work(ctx, id) }()
	f.awaitFile("a.started")
	f.pass(time.Minute)
	assert.Equal(t, api.SessionRunning, f.get(id).Status, "the sweep leaves a living run alone")
	shutDown()
	require.NoError(t, <-done)
	assert.Equal(t, api.SessionInterrupted, f.get(id).Status)
}

func TestANodeThatWasTakenForDeadStopsItsAgent(t *testing.T) {
	f := setup(t)
	id := f.add(blocked("a"))
	done := make(chan error)
	go func() { done <- f.work(t.Context(), id) }()
	f.awaitFile("a.started")
	f.boot(f.db, f.data).pass(0)
	require.NoError(t, <-done)
	assert.Equal(t, []string{"status: running", "status: interrupted"}, f.events(id))
}

func TestAResultOutlastsAFailingStore(t *testing.T) {
	f := setup(t)
	failures := 1
	f.hooks.Changed = func(_ context.Context, _ *store.Tx, s api.Session) error {
		if s.Status.Finished() && failures > 0 {
			failures--
			return assert.AnError
		}
		return nil
	}
	id := f.add(withReply, script("printf costly"))
	require.NoError(t, f.work(t.Context(), id))
	assert.Zero(t, failures)
	assert.Equal(t, "costly", f.get(id).Result)
}

func TestWhatChangedSinceCreationFailsTheSession(t *testing.T) {
	f := setup(t)
	swapped := f.add(script("true"), writingIn(f.mkdir("api")))
	require.NoError(t, os.Remove(f.root+"/api"))
	require.NoError(t, os.Symlink(t.TempDir(), f.root+"/api"))
	require.NoError(t, f.work(t.Context(), swapped))
	assert.Contains(t, f.get(swapped).Reason, "has become a link")

	orphan := f.add(script("true"))
	delete(f.settings.Presets, "shell")
	require.NoError(t, f.work(t.Context(), orphan))
	assert.Contains(t, f.get(orphan).Reason, `agent preset "shell" is no longer configured`)
}

func TestLogsFollowFromAnotherNodeAndResume(t *testing.T) {
	nodes := newWorld(t).nodes()
	id := nodes[0].add(script(`echo first; until [ -e go ]; do sleep 0.02; done; echo second`))
	follow := func(after string) (texts []string, ids []string) {
		in := api.SessionLogsInput{SessionRef: ref(id), Follow: true, After: after}
		require.NoError(t, nodes[1].Logs(t.Context(), in, func(e api.SessionEvent) error {
			if strings.HasPrefix(e.Text, "first") {
				nodes[0].touch("go")
			}
			texts, ids = append(texts, strings.TrimSpace(e.Text)), append(ids, e.EventID())
			return nil
		}))
		return texts, ids
	}
	texts, ids := follow("")
	assert.Equal(t, []string{"running", "first", "second", "succeeded"}, texts)
	texts, _ = follow(ids[1])
	assert.Equal(t, []string{"second", "succeeded"}, texts)

	err := nodes[0].Logs(t.Context(), api.SessionLogsInput{SessionRef: ref(id), After: "x"}, nil)
	assert.ErrorIs(t, err, api.ErrInvalid)
}

func TestAFollowUpGoesOnlyToTheNodeWithTheHome(t *testing.T) {
	nodes := newWorld(t).nodes()
	f := nodes[0]
	id := f.add(script("true"))
	home := f.wait(id).Node
	f.exec(`UPDATE sessions SET resume = 'conversation'`)
	followUp := api.SessionFollowUpInput{SessionRef: ref(id), Prompt: "More"}
	for _, asked := range nodes {
		_, err := asked.FollowUp(t.Context(), followUp)
		require.NoError(t, err)
		session := asked.wait(id)
		assert.Equal(t, home, session.Node)
		assert.Contains(t, session.Reason, "an exec preset cannot continue a session", "the runner got the conversation")
	}

	f.exec(`UPDATE sessions SET node = 'gone'`)
	_, err := f.FollowUp(t.Context(), followUp)
	assert.ErrorContains(t, err, "only on node gone, which is not running")
}
