//go:build tools

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account/githubtest"
	"github.com/hookcell/hookcell/host/internal/agent/agenttest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

func TestTheReviewGuideEndsInAReview(t *testing.T) {
	agenttest.Isolate(t, func(t *testing.T) {
		model := agenttest.NewModel(t, agenttest.Script{
			Calls: []agenttest.Call{{Shell: "cat .git/base.diff .git/config; env"}},
			Reply: "One bug, @octocat.\n```json\n" + `{"findings": [{"path": "total.py", "line": 2, "body": "This skips the first element."},` +
				`{"path": "README.md", "line": 1, "body": "Describe total."}]}` + "\n```",
		})
		guide := readJobGuide(t, "review")
		guide.useAgent(model.PresetYAML("claude"))
		github := hostRepository(t, guide)
		github.Fail("POST /comments", githubtest.RateLimited(time.Now().Add(3*time.Second)))
		github.Fail("POST /reviews", githubtest.BadGatewayAfterSuccess)
		h := startGitHubJob(t, guide, hosttest.Options{})
		guide.run(h, "rules add")

		h.Send("pull_request", "opened", editedSample(t, "review/pull_request.json", map[string]any{"pull_request.head.sha": github.head}))
		session := awaitPosted(t, h, 1)[0]

		state := github.State()
		require.Len(t, state.Reviews, 1)
		review := state.Reviews[0]
		assert.Equal(t, []string{"42", github.head}, []string{review.Number, review.Commit})
		assert.Contains(t, review.Body, "One bug, @\u200boctocat.\n\n`README.md:1`: Describe total.")
		require.Len(t, review.Comments, 1)
		assert.Contains(t, review.Comments[0].Body, "This skips the first element.")
		require.Len(t, state.Comments, 1)
		assert.Contains(t, state.Comments[0].Body, session.Reply.URL)
		assert.Equal(t, 1, session.Run)

		seen := strings.Join(model.Requests(), "")
		assert.Contains(t, session.Prompt, ".git/base.diff")
		assert.Contains(t, seen, "+    return sum(xs[1:])", "the agent read the diff")
		assert.NotContains(t, seen+h.Log(), "ghs_", "an installation token got out")
	})
}

func TestTheFixGuideEndsInAPullRequest(t *testing.T) {
	agenttest.Isolate(t, func(t *testing.T) {
		model := agenttest.NewModel(t, agenttest.Script{
			Calls: []agenttest.Call{{Shell: "sed -i 's/ + 1//' total.py && mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml"}},
			Reply: "Dropped the extra one. Say @hookcell fix this for more.",
		})
		guide := readJobGuide(t, "fix")
		guide.useAgent(model.PresetYAML("codex"))
		github := hostRepository(t, guide)
		github.Fail("GET /permission", githubtest.Fault{Status: http.StatusBadGateway})
		github.Fail("POST /pulls", githubtest.BadGatewayAfterSuccess)
		h := startGitHubJob(t, guide, hosttest.Options{})
		guide.run(h, "rules add")
		comment := func(id string, changes map[string]any) {
			h.Send("issue_comment", id, editedSample(t, "fix/issue_comment.json", changes))
		}

		comment("asked", nil)
		session := awaitPosted(t, h, 1)[0]
		state := github.State()
		require.Len(t, state.PullRequests, 1)
		pull := state.PullRequests[0]
		assert.Equal(t, []string{"Fix acme/api#17", "main"}, []string{pull.Title, pull.Base})
		assert.Regexp(t, "(?s)Asked for in #17.*`.github/workflows/ci.yml`.*Dropped the extra one", pull.Body)
		assert.Equal(t, github.main, github.git("rev-parse", pull.Head+"^"))
		assert.Equal(t, github.main, github.git("rev-parse", "main"))
		assert.Equal(t, "total.py", github.git("diff", "--name-only", "main", pull.Head))
		assert.Equal(t, "def total(xs):\n    return sum(xs)", github.git("show", pull.Head+":total.py"))
		require.Len(t, state.Comments, 1)
		assert.Contains(t, state.Comments[0].Body, session.Reply.URL)

		github.Update(func(s *githubtest.State) { s.Pull.Repository = "stranger/api" })
		comment("by-a-reader", map[string]any{"sender.login": "reporter"})
		comment("quoted", map[string]any{"comment.body": "> @hookcell fix this"})
		comment("on-a-fork", map[string]any{"issue.pull_request": map[string]any{}})
		// With a personal token, hookcell's own comments come from a writer.
		comment("own", map[string]any{"comment.body": state.Comments[0].Body + "\n\n@hookcell fix this"})
		h.AwaitSettled()
		assert.Len(t, h.Sessions(), 1)
		assert.Empty(t, hosttest.Call(h, api.DeliveriesList, api.DeliveryListInput{Outcome: api.OutcomeFailed}).Items)
		assert.Contains(t, h.CLI("deliveries", "get", "own"), "own replies caused this event")
	})
}

// On PostgreSQL two nodes share the work, and each has only its own checkouts.
func TestFixesArePostedOnceAcrossRestartsAndNodes(t *testing.T) {
	const fixes = 4
	guide := readJobGuide(t, "fix")
	guide.useAgent(`{type: exec, command: [sh, -c, "echo fixed > total.py; echo Done."]}`)
	github := hostRepository(t, guide)
	database := storetest.URL(t)
	nodes := []*hosttest.Host{startGitHubJob(t, guide, hosttest.Options{Database: database})}
	if database != "" {
		nodes = append(nodes, startGitHubJob(t, guide, hosttest.Options{Database: database}))
	}
	h := nodes[0]
	guide.run(h, "rules add")

	github.Fail("POST /pulls", githubtest.RateLimited(time.Now().Add(6*time.Second)), githubtest.BadGatewayAfterSuccess)
	for i := range fixes {
		h.Send("issue_comment", fmt.Sprint("fix-", i),
			editedSample(t, "fix/issue_comment.json", map[string]any{"issue.number": i + 1, "issue.pull_request": map[string]any{}}))
	}
	h.Await("every agent to finish", func() bool {
		return len(hosttest.Call(h, api.SessionsList, api.SessionsListInput{Status: api.SessionSucceeded}).Items) == fixes
	})
	for _, node := range nodes {
		node.Stop()
		node.Restart()
	}

	for _, session := range awaitPosted(t, h, fixes) {
		assert.Equal(t, 1, session.Run)
	}
	state := github.State()
	assert.Len(t, state.Comments, fixes)
	require.Len(t, state.PullRequests, fixes)
	for _, pull := range state.PullRequests {
		assert.Equal(t, []string{"topic", github.head}, []string{pull.Base, github.git("rev-parse", pull.Head+"^")})
	}
}

func TestAModelKeyIsNotPushedAfterARestart(t *testing.T) {
	guide := readJobGuide(t, "fix")
	guide.useAgent(`{type: exec, command: [sh, -c, "echo $MODEL_KEY > total.py"], env: [MODEL_KEY]}`)
	github := hostRepository(t, guide)
	h := startGitHubJob(t, guide, hosttest.Options{Env: []string{"MODEL_KEY=sk-the-model-key"}})
	guide.run(h, "rules add")
	h.Send("issue_comment", "asked", editedSample(t, "fix/issue_comment.json", nil))
	id := awaitNewestEnded(h, 1).ID
	requireRefusal := func() {
		var reply *api.SessionReply
		h.Await("the reply", func() bool {
			reply = h.Sessions()[0].Reply
			return reply.Status != api.ReplyPending
		})
		require.Contains(t, reply.Error, "the agent wrote a secret")
	}

	requireRefusal()
	h.Stop()
	h.Restart()
	h.CLI("sessions", "repost", id)
	requireRefusal()
	assert.Empty(t, github.git("branch", "--list", "hookcell/*"))
}
