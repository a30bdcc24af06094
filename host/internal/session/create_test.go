package session

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

func TestCreateRecordsTheAnswerAndItsProvenance(t *testing.T) {
	f := setup(t)
	f.settings.Checker.DefaultModel = api.Model{Provider: "acme", Model: "large", ReasoningEffort: "high"}
	require.NoError(t, os.Symlink(f.mkdir("api"), f.root+"/link"))
	const prompt = "  Review\x00 it \x1b[31m\r\n"

	session := f.get(f.add(func(_ *Request, a *abi.SessionRequest) {
		a.WorkspacePath, a.Title, a.Prompt = f.root+"/link/", "\x1b[1mReview \n acme/api#7", prompt
	}))
	f.settings.Checker.DefaultModel.Model = "small"

	assert.Regexp(t, `^webhook-[0-9a-f-]{36}$`, session.ID)
	assert.Equal(t, api.Session{
		ID: session.ID, Status: api.SessionQueued, Title: "Review acme/api#7", Prompt: prompt, WorkspacePath: f.root + "/api",
		AgentPreset: "standard", PermissionPreset: "read-only", Inbox: true, Receipt: 1, CreatedAt: session.CreatedAt,
		Model: &api.Model{Provider: "acme", Model: "large", ReasoningEffort: "high"},
		Provenance: api.Provenance{
			Kind: "webhook", Provider: "github", Source: "primary", DeliveryID: "delivery-1", RuleID: "review",
			Form: "notice", Summary: "github webhook handled by review",
		},
	}, f.get(session.ID))
}

func TestOneBadAnswerLeavesTheRestOfTheBatchAlone(t *testing.T) {
	f := setup(t)
	good, malformed, ungranted := f.request(), f.request(), f.request(writingIn("/"))
	malformed.Answer = []byte(`[]`)

	results, err := f.Create(t.Context(), []Request{malformed, good, ungranted, f.again(good)})
	require.NoError(t, err)
	assert.Equal(t, Result{Status: Refused, Reason: "webhook rule result must be null or a Session request object"}, results[0])
	assert.Equal(t, Created, results[1].Status)
	assert.Contains(t, results[2].Reason, "hookcell rules grant review --workspace /")
	assert.Equal(t, Result{Status: Duplicate, SessionID: results[1].SessionID}, results[3])
	assert.EqualValues(t, 1, f.count("workspaces"))
}

func TestUniqueness(t *testing.T) {
	f := setup(t)
	request := f.request()
	original := f.submit(request)
	assert.Equal(t, original, f.submit(request), "a receipt that runs again after a crash made the session")
	assert.Equal(t, Result{Status: Duplicate, SessionID: original.SessionID}, f.submit(f.again(request)))

	otherRule, otherSource, forced := f.again(request), f.again(request), f.again(request)
	otherRule.RuleID, otherSource.Delivery.Source, forced.Generation = "triage", "secondary", 1<<40
	for _, different := range []Request{otherRule, otherSource, forced} {
		assert.Equal(t, Created, f.submit(different).Status)
		assert.Equal(t, Duplicate, f.submit(f.again(different)).Status)
	}

	forcedFirst := f.request(func(r *Request, _ *abi.SessionRequest) { r.Generation = 3 })
	f.submit(forcedFirst)
	forcedFirst.Generation = 0
	assert.Equal(t, Duplicate, f.submit(f.again(forcedFirst)).Status, "a provider's retry repeats a forced replay")

	unjournalled := f.request(func(r *Request, _ *abi.SessionRequest) { r.Receipt = 0 })
	f.submit(unjournalled)
	assert.Equal(t, Duplicate, f.submit(unjournalled).Status)

	_, err := f.db.Exec(t.Context(), `UPDATE sessions SET generation = 0 WHERE generation > 3`)
	assert.ErrorContains(t, err, "constraint", "the database itself enforces it")
}

func TestHostileDeliveryIDsAreStoredAndStayDistinct(t *testing.T) {
	f := setup(t)
	var long strings.Builder
	for range 1000 {
		long.WriteString(rand.Text())
	}
	for _, id := range []string{"a\x00", "a\xff", "a\xfe", long.String()} {
		request := f.request(func(r *Request, _ *abi.SessionRequest) { r.Delivery.DeliveryID = id })
		assert.Equal(t, Created, f.submit(request).Status)
		assert.Equal(t, Duplicate, f.submit(f.again(request)).Status)
	}
}

func TestTwentySimultaneousCopiesMakeOneSession(t *testing.T) {
	nodes := newWorld(t).nodes()
	request := nodes[0].request()
	statuses := make(chan Status, 20)
	var copies sync.WaitGroup
	for i := range cap(statuses) {
		copies.Go(func() {
			f := nodes[i%len(nodes)]
			results, err := f.Create(t.Context(), []Request{f.again(request)})
			if assert.NoError(t, err) {
				statuses <- results[0].Status
			}
		})
	}
	copies.Wait()
	close(statuses)
	tally := map[Status]int{}
	for status := range statuses {
		tally[status]++
	}
	assert.Equal(t, map[Status]int{Created: 1, Duplicate: 19}, tally)
	assert.EqualValues(t, 1, nodes[0].count("sessions"))
}

// refuse makes the database fail an operation on a table, until the returned
// function is called.
func (f *fixture) refuse(operation, table string) (mend func()) {
	if f.db.Postgres() {
		f.exec(`CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''injected''; END'`)
		f.exec(`CREATE TRIGGER fault BEFORE ` + operation + ` ON ` + table + ` FOR EACH ROW EXECUTE FUNCTION refuse()`)
		return func() { f.exec(`DROP TRIGGER fault ON ` + table) }
	}
	f.exec(`CREATE TRIGGER fault BEFORE ` + operation + ` ON ` + table + ` BEGIN SELECT RAISE(ABORT, 'injected'); END`)
	return func() { f.exec(`DROP TRIGGER fault`) }
}

func TestAFailureAtAnyStepLeavesNoSession(t *testing.T) {
	f := setup(t)
	supersede := keyed(abi.Concurrency{Key: "pull-7", Mode: abi.ModeSupersede})
	earlier := f.add(supersede, withReply)
	request := f.request(supersede, script("true"), writingIn(f.mkdir("api")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	table := func(operation, name string) func() func() {
		return func() func() { return f.refuse(operation, name) }
	}
	hooks := func(h Hooks) func() func() {
		return func() func() {
			f.hooks = h
			return func() { f.hooks = Hooks{} }
		}
	}
	admit := func(fn func(*store.Tx) error) func() func() {
		return hooks(Hooks{Admit: func(_ context.Context, tx *store.Tx, _ Creation) (Result, error) { return Result{}, fn(tx) }})
	}
	f.exec(`CREATE TABLE dangling (id TEXT REFERENCES sessions (id) DEFERRABLE INITIALLY DEFERRED)`)

	for i, fault := range []struct {
		step   string
		inject func() (mend func())
		want   string
	}{
		{"workspace", table("INSERT", "workspaces"), "record the workspace: .*injected"},
		{"admission", admit(func(*store.Tx) error { return errors.New("injected") }), "admit the session: injected"},
		{"session", table("INSERT", "sessions"), "insert the session: .*injected"},
		{"superseding", table("UPDATE", "sessions"), "apply the concurrency key: .*injected"},
		{"log", table("INSERT", "session_events"), "add to the session's log: .*injected"},
		{"reply", hooks(Hooks{Changed: func(context.Context, *store.Tx, api.Session) error { return errors.New("injected") }}), "injected"},
		{"key", table("INSERT", "session_lanes"), "apply the concurrency key: .*injected"},
		{"job", table("INSERT", "river_job"), "queue a session job: .*injected"},
		{"counts", table("INSERT", "session_counts"), "count sessions: .*injected"},
		{"activity", table("INSERT", "session_hours"), "count sessions: .*injected"},
		{"commit", admit(func(tx *store.Tx) error {
			_, err := tx.Exec(`INSERT INTO dangling VALUES ('none')`)
			return err
		}), "(?i)^commit: .*foreign key"},
		{"rollback", admit(func(tx *store.Tx) error {
			return errors.Join(tx.Rollback(), errors.New("the first error"))
		}), "^admit the session: the first error$"},
		{"cancellation", admit(func(*store.Tx) error { cancel(); return nil }), "context canceled"},
	} {
		mend := fault.inject()
		results, err := f.Create(ctx, []Request{f.request(), request})
		mend()
		require.Error(t, err, fault.step)
		assert.Regexp(t, fault.want, err.Error(), fault.step)
		assert.Nil(t, results, fault.step)
		assert.EqualValues(t, 1, f.count("sessions"), fault.step)
		assert.Zero(t, f.count("river_job"), fault.step)
		assert.EqualValues(t, 1, f.usage().Counts[api.SessionQueued], fault.step)
		assert.Equal(t, api.SessionQueued, f.get(earlier).Status, fault.step)
		assert.EqualValues(t, min(i+1, 2), f.count("workspaces"), "%s: a workspace stays once it is recorded", fault.step)
	}

	assert.Equal(t, Created, f.submit(request).Status)
	assert.Equal(t, api.SessionCancelled, f.get(earlier).Status)
}

func TestASessionCannotLoseItsWorkspace(t *testing.T) {
	f := setup(t)
	f.add()
	for _, statement := range []string{`DELETE FROM workspaces`, `UPDATE sessions SET workspace_path = '/elsewhere'`} {
		_, err := f.db.Exec(t.Context(), statement)
		assert.ErrorContains(t, err, "constraint", statement)
	}
}

func TestHooks(t *testing.T) {
	f := setup(t)
	var seen []api.SessionStatus
	f.hooks = Hooks{
		Admit: func(_ context.Context, _ *store.Tx, c Creation) (Result, error) {
			if c.RuleID == "echo" {
				return Result{Status: Skipped, Reason: "caused by our own reply"}, nil
			}
			return Result{}, nil
		},
		Changed: func(ctx context.Context, tx *store.Tx, s api.Session) error {
			seen = append(seen, s.Status)
			return SetReply(ctx, tx, s.ID, api.SessionReply{Type: s.Reply.Type, Status: api.ReplyPosted})
		},
	}
	assert.Equal(t, Result{Status: Skipped, Reason: "caused by our own reply"}, f.submit(f.request(byRule("echo"))))

	replying := f.add(withReply)
	f.add()
	assert.Equal(t, api.ReplyPending, f.get(replying).Reply.Status)
	f.complete(f.next(), 0)
	f.complete(f.next(), 0)
	assert.Equal(t, []api.SessionStatus{api.SessionRunning, api.SessionSucceeded}, seen)
	assert.Equal(t, api.ReplyPosted, f.get(replying).Reply.Status)
}
