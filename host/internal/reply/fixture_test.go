package reply

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/account/githubtest"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/cluster"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

const headSHA = "2fd4e1c67a2d28fced849ee1bb76e7391b93eb12"

// fixture is real sessions, jobs and replies before a fake GitHub. The test
// plays the agent, by claiming and completing inbox sessions. On PostgreSQL a
// second node competes for every job.
type fixture struct {
	*testing.T
	github    *githubtest.Server
	sessions  *session.Service
	replies   *Service
	workspace string
}

func newFixture(t *testing.T, destinations ...Destination) *fixture {
	t.Parallel()
	f := &fixture{T: t, github: githubtest.New(t), workspace: t.TempDir()}
	destinations = append(destinations, Destination{Name: "tracker", Account: "bot", Repository: githubtest.Repository, Issue: 99})
	url := storetest.URL(t)
	f.startNode(url, destinations)
	if url != "" {
		f.startNode(url, destinations)
	}
	return f
}

func (f *fixture) startNode(url string, destinations []Destination) {
	folder, log, secrets := f.TempDir(), hclog.NewNullLogger(), &redact.Secrets{}
	db := storetest.OpenAt(f, folder, url)
	node, err := cluster.Join(f.Context(), db, folder)
	require.NoError(f, err)
	queue, err := jobs.New(db, node.Name(), log)
	require.NoError(f, err)
	accounts, err := account.NewSet([]account.Config{
		{Name: "bot", Kind: "github", URL: f.github.URL, Sources: []string{"hooks"}, TokenFile: secretFile(f.T, githubtest.Token)},
	}, secrets)
	require.NoError(f, err)

	f.replies = New(Options{DB: db, Queue: queue, Accounts: accounts, Destinations: destinations, Limits: Limits{SessionsPerDay: 3}, Secrets: secrets, Logger: log})
	checker := &answer.Checker{Inbox: map[string]bool{"standard": true}, Roots: []string{f.workspace}, Destinations: []string{"tracker", "ci"}}
	f.sessions = session.New(session.Options{
		Limits: session.DefaultLimits(), Presets: agent.DefaultPresets(), Checker: checker,
		DB: db, Node: node, Jobs: queue, Hooks: f.replies.Hooks(), Logger: log,
	})
	var running sync.WaitGroup
	running.Go(func() { _ = queue.Run(f.Context()) })
	f.Cleanup(running.Wait)
}

func pullRequest(number int) abi.Delivery {
	return delivery("pull_request", fmt.Sprintf(`"pull_request": {"number": %d, "head": {"sha": %q}}`, number, headSHA))
}

func delivery(event, members string) abi.Delivery {
	payload := `{"repository": {"full_name": "acme/api"}, ` + members + `}`
	return abi.Delivery{Kind: "github", Source: "hooks", DeliveryID: rand.Text(), Event: abi.Event{Name: event, Payload: []byte(payload)}}
}

// ask answers a delivery as a rule would that is granted every reply.
func (f *fixture) ask(d abi.Delivery, reply *abi.Reply, concurrency *abi.Concurrency) session.Result {
	answer, err := json.Marshal(abi.SessionRequest{
		WorkspacePath: f.workspace, Title: "Review", Prompt: "Look.", AgentPreset: "standard", PermissionPreset: abi.PermissionReadOnly,
		Reply: reply, Concurrency: concurrency,
	})
	require.NoError(f, err)
	results, err := f.sessions.Create(f.Context(), []session.Request{{
		Delivery: d, RuleID: "rule", Answer: answer, FirstReceivedAt: time.Now().UnixNano(),
		Grants: api.Grants{Replies: []string{abi.ReplyComment, abi.ReplyReview}, Destinations: []string{"tracker", "ci"}},
	}})
	require.NoError(f, err)
	return results[0]
}

func (f *fixture) create(reply abi.Reply) string {
	result := f.ask(pullRequest(7), &reply, nil)
	require.Equal(f, session.Created, result.Status, result.Reason)
	return result.SessionID
}

// start claims a session, and returns the function that ends it.
func (f *fixture) start(id string) func(result, failure string) {
	ref := api.SessionRef{ID: id}
	claim, err := f.sessions.Claim(f.Context(), api.SessionClaimInput{SessionRef: ref})
	require.NoError(f, err)
	return func(result, failure string) {
		_, err := f.sessions.Complete(f.Context(), api.SessionCompleteInput{SessionRef: ref, Lease: claim.Lease, Result: result, Error: failure})
		require.NoError(f, err)
	}
}

func (f *fixture) await(id string, done func(api.SessionReply) bool) api.SessionReply {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 2*time.Minute)
	defer cancel()
	for {
		current, err := f.sessions.Get(ctx, api.SessionRef{ID: id})
		require.NoError(f, err)
		if done(*current.Reply) {
			return *current.Reply
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func settled(r api.SessionReply) bool   { return r.Status != api.ReplyPending }
func commented(r api.SessionReply) bool { return r.URL != "" }

// finish takes a new session to a settled reply.
func (f *fixture) finish(reply abi.Reply, result string) api.SessionReply {
	f.Helper()
	id := f.create(reply)
	f.start(id)(result, "")
	return f.await(id, settled)
}

// onlyComment requires that there is one comment, and returns its text.
func (f *fixture) onlyComment() string {
	f.Helper()
	comments := f.github.State().Comments
	require.Len(f, comments, 1)
	return comments[0].Body
}

func secretFile(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}
