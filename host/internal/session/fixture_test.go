package session

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/cluster"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

const patience = time.Minute

// fixture is one node. Its preset "shell" runs the prompt as a script,
// unconfined, so that a test can talk to the agent through files.
type fixture struct {
	*Service
	*world
	data string
}

// world is what the nodes of a test share.
type world struct {
	t            testing.TB
	url, root    string
	settings     Config
	repositories []checkout.Repository
	receipts     atomic.Int64
	// ahead is how far the clock has been moved.
	ahead atomic.Int64
}

func newWorld(t testing.TB) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return &world{t: t, url: storetest.URL(t), root: root, settings: Config{
		Limits: DefaultLimits(),
		Presets: map[string]agent.Preset{
			"standard": {Type: agent.TypeInbox},
			"shell":    {Type: agent.TypeExec, Command: []string{"/bin/sh"}, Wrapper: []string{"/usr/bin/env"}},
		},
		Checker: &answer.Checker{Inbox: map[string]bool{"standard": true, "shell": false}, Roots: []string{root}},
	}}
}

func setup(t testing.TB) *fixture { return newWorld(t).newNode() }

func (w *world) newNode() *fixture {
	data := w.t.TempDir()
	return w.boot(storetest.OpenAt(w.t, data, w.url), data)
}

// boot is a new process on a data folder, whose earlier one counts as dead.
func (w *world) boot(db *store.DB, data string) *fixture {
	node, err := cluster.Join(w.t.Context(), db, data)
	require.NoError(w.t, err)
	queue, err := jobs.New(db, node.Name(), hclog.NewNullLogger())
	require.NoError(w.t, err)
	s := New(Options{
		Config: w.settings, DB: db, Node: node, Jobs: queue, Logger: hclog.NewNullLogger(),
		Runner:    agent.NewRunner(agent.Options{Homes: filepath.Join(data, "agents")}),
		Checkouts: checkout.NewManager(checkout.Options{Dir: filepath.Join(data, "checkouts"), Repositories: w.repositories}),
	})
	s.now = func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	return &fixture{s, w, data}
}

// nodes returns three nodes on PostgreSQL. On SQLite all three are the same one.
func (w *world) nodes() []*fixture {
	f := w.newNode().run()
	if !f.db.Postgres() {
		return []*fixture{f, f, f}
	}
	return []*fixture{f, w.newNode().run(), w.newNode().run()}
}

// run starts the background work, until the test ends.
func (f *fixture) run() *fixture {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, f.Run(ctx)) })
	running.Go(func() { assert.NoError(f.t, f.jobs.Run(ctx)) })
	f.t.Cleanup(func() {
		_, err := f.CancelAll(ctx, api.SessionsCancelAllInput{Status: api.SessionRunning})
		assert.NoError(f.t, err)
		cancel()
		running.Wait()
	})
	return f
}

func (f *fixture) limit(change func(*Limits)) {
	change(&f.settings.Limits)
	f.Configure(f.settings)
}

// pass moves the clock and does what has come due.
func (f *fixture) pass(d time.Duration) {
	f.ahead.Add(int64(d))
	require.NoError(f.t, f.change(f.t.Context(), (*change).sweep))
}

type option func(*Request, *abi.SessionRequest)

func script(s string) option {
	return func(_ *Request, a *abi.SessionRequest) { a.AgentPreset, a.Prompt = "shell", s }
}

func keyed(c abi.Concurrency) option {
	return func(_ *Request, a *abi.SessionRequest) { a.Concurrency = &c }
}

func byRule(id string) option { return func(r *Request, _ *abi.SessionRequest) { r.RuleID = id } }

func writingIn(path string) option {
	return func(_ *Request, a *abi.SessionRequest) {
		a.WorkspacePath, a.PermissionPreset = path, abi.PermissionWorkspaceWrite
	}
}

func onApproval(r *Request, _ *abi.SessionRequest) { r.Policy.Approval = true }

func withReply(_ *Request, a *abi.SessionRequest) { a.Reply = &abi.Reply{Type: abi.ReplyComment} }

// request is an answer to a new delivery, which is later than all before it.
func (w *world) request(options ...option) Request {
	receipt := w.receipts.Add(1)
	request := Request{
		Delivery: abi.Delivery{Kind: "github", Source: "primary", DeliveryID: "delivery-" + strconv.FormatInt(receipt, 10)},
		Receipt:  receipt, FirstReceipt: receipt, FirstReceivedAt: 1767225600000, RuleID: "review",
		Grants: api.Grants{
			Permissions: []string{abi.PermissionWorkspaceWrite}, Agents: []string{"shell", "acp"}, Workspaces: []string{w.root},
			Repositories: []string{"acme/api"}, Replies: []string{abi.ReplyComment},
		},
	}
	asked := abi.SessionRequest{
		WorkspacePath: w.root, Title: "Review", Prompt: "Review it.", AgentPreset: "standard", PermissionPreset: abi.PermissionReadOnly,
	}
	for _, apply := range options {
		apply(&request, &asked)
	}
	request.Answer, _ = json.Marshal(asked)
	return request
}

// again is the same delivery received once more.
func (w *world) again(request Request) Request {
	request.Receipt = w.receipts.Add(1)
	return request
}

func (f *fixture) submit(request Request) Result {
	f.t.Helper()
	results, err := f.Create(f.t.Context(), []Request{request})
	require.NoError(f.t, err)
	return results[0]
}

func (f *fixture) add(options ...option) string {
	f.t.Helper()
	result := f.submit(f.request(options...))
	require.Equal(f.t, Created, result.Status, result.Reason)
	return result.SessionID
}

func (f *fixture) addMany(count int, options ...option) {
	f.t.Helper()
	requests := make([]Request, count)
	for i := range requests {
		requests[i] = f.request(options...)
	}
	_, err := f.Create(f.t.Context(), requests)
	require.NoError(f.t, err)
}

func ref(id string) api.SessionRef { return api.SessionRef{ID: id} }

func (f *fixture) get(id string) api.Session {
	f.t.Helper()
	session, err := f.Get(f.t.Context(), ref(id))
	require.NoError(f.t, err)
	return session
}

func (f *fixture) wait(id string) api.Session {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	session, err := f.Wait(ctx, id)
	require.NoError(f.t, err, "the session is %s", session.Status)
	return session
}

func (f *fixture) claim(id string) (api.SessionClaim, error) {
	return f.Claim(f.t.Context(), api.SessionClaimInput{SessionRef: ref(id)})
}

// next claims the next session, and returns its id or "".
func (f *fixture) next() string {
	f.t.Helper()
	claim, err := f.ClaimNext(f.t.Context(), api.SessionClaimNextInput{})
	require.NoError(f.t, err)
	if claim.Session == nil {
		return ""
	}
	return claim.Session.ID
}

// complete ends a claimed session as the holder of its lease would.
func (f *fixture) complete(id string, tokens int64) {
	f.t.Helper()
	r, err := find(f.t.Context(), f.db.Read(), id)
	require.NoError(f.t, err)
	_, err = f.Complete(f.t.Context(), api.SessionCompleteInput{SessionRef: ref(id), Lease: r.owner, Result: "done", Tokens: tokens})
	require.NoError(f.t, err)
}

func (f *fixture) cancel(id string) api.Session {
	f.t.Helper()
	session, err := f.Cancel(f.t.Context(), api.SessionStopInput{SessionRef: ref(id)})
	require.NoError(f.t, err)
	return session
}

func (f *fixture) usage() api.SessionUsage {
	f.t.Helper()
	usage, err := f.Usage(f.t.Context(), api.SessionsUsageInput{})
	require.NoError(f.t, err)
	return usage
}

func (f *fixture) count(from string, args ...any) int64 {
	f.t.Helper()
	n, err := store.One(f.t.Context(), f.db.Read(), store.Value[int64], `SELECT COUNT(*) FROM `+from, args...)
	require.NoError(f.t, err)
	return n
}

func (f *fixture) exec(statement string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), statement, args...)
	require.NoError(f.t, err)
}

// events returns the log so far, as "type: text".
func (f *fixture) events(id string) (lines []string) {
	f.t.Helper()
	require.NoError(f.t, f.Logs(f.t.Context(), api.SessionLogsInput{SessionRef: ref(id)}, func(e api.SessionEvent) error {
		if e.Type != agent.EventNotice {
			lines = append(lines, e.Type+": "+e.Text)
		}
		return nil
	}))
	return lines
}

// blocked is a script that makes the file "NAME.started" and waits for "NAME.go".
func blocked(name string) option {
	return script("touch " + name + ".started; until [ -e " + name + ".go ]; do sleep 0.02; done; echo " + name)
}

func (w *world) touch(name string) {
	require.NoError(w.t, os.WriteFile(filepath.Join(w.root, name), nil, 0o600))
}

func (w *world) awaitFile(name string) {
	w.t.Helper()
	require.Eventually(w.t, func() bool {
		_, err := os.Stat(filepath.Join(w.root, name))
		return err == nil
	}, patience, 5*time.Millisecond, name)
}

func (w *world) mkdir(name string) string {
	path := filepath.Join(w.root, name)
	require.NoError(w.t, os.MkdirAll(path, 0o700))
	return path
}
