package reply

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/account/githubtest"
)

var review = abi.Reply{Type: abi.ReplyReview}

const findings = "Two problems.\n\n```json\n" + `{"findings": [
	{"path": "./sum.go", "line": 11, "body": "Off by one, @octocat."},
	{"path": "sum.go", "line": 13, "body": "Past the hunk."},
	{"path": "other.go", "line": 1, "body": "Not changed."}]}` + "\n```\n"

func newReviewFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.github.Update(func(s *githubtest.State) {
		s.Patches = map[string]string{"sum.go": "@@ -10,3 +10,3 @@ func sum() {\n a\n-b\n+c\n d"}
	})
	return f
}

func (f *fixture) onlyReview() githubtest.Post {
	reviews := f.github.State().Reviews
	require.Len(f, reviews, 1)
	return reviews[0]
}

func TestAReviewIsPinnedAndPostedOnce(t *testing.T) {
	f := newReviewFixture(t)
	f.github.Fail("POST /reviews", githubtest.BadGatewayAfterSuccess)
	state := f.finish(review, findings)
	require.Equal(t, api.ReplyPosted, state.Status, state.Error)

	posted := f.onlyReview()
	assert.Equal(t, []string{headSHA, "COMMENT"}, []string{posted.Commit, posted.Event})
	assert.Contains(t, posted.Body, "Two problems.\n\n`sum.go:13`: Past the hunk.\n\n`other.go:1`: Not changed.")
	require.Len(t, posted.Comments, 1)
	assert.Equal(t, 11, posted.Comments[0].Line)
	assert.Contains(t, posted.Comments[0].Body, "Off by one, @\u200boctocat.")
	assert.Contains(t, f.onlyComment(), state.URL)
}

func TestLinesThatGitHubRefusesMoveToTheSummary(t *testing.T) {
	f := newReviewFixture(t)
	f.github.Fail("POST /reviews", githubtest.Unprocessable)
	assert.Equal(t, api.ReplyPosted, f.finish(review, findings).Status)
	assert.Empty(t, f.onlyReview().Comments)
	assert.Contains(t, f.onlyReview().Body, "sum.go:11`: Off by one")
}

func TestARefusedReviewStillShowsItsText(t *testing.T) {
	f := newReviewFixture(t)
	id := f.create(review)
	end := f.start(id)
	f.await(id, commented)
	f.github.Fail("POST /reviews", githubtest.Forbidden, githubtest.Forbidden)
	f.github.Fail("PATCH ", githubtest.Fault{Status: http.StatusBadGateway})
	end(findings, "")
	assert.Equal(t, api.ReplyFailed, f.await(id, settled).Status)
	assert.Contains(t, f.onlyComment(), "Two problems.")
}

func TestASupersededSessionPostsNoReview(t *testing.T) {
	f := newReviewFixture(t)
	push := func() string {
		return f.ask(pullRequest(7), &review, &abi.Concurrency{Key: "7", Mode: abi.ModeSupersede}).SessionID
	}
	started := push()
	f.start(started)
	f.await(started, commented)
	neverStarted := push()
	push()

	assert.Equal(t, api.ReplyPosted, f.await(started, settled).Status)
	assert.Equal(t, api.ReplySkipped, f.await(neverStarted, settled).Status)
	assert.Contains(t, f.onlyComment(), "a newer event replaced this one")
	assert.Empty(t, f.github.State().Reviews)
}

func TestParseReview(t *testing.T) {
	const block = `{"findings": [{"path": "a", "line": 1, "body": "Use ` + "```go" + `"}]}`
	one := []account.Finding{{Path: "a", Line: 1, Body: "Use ```go"}}
	for result, want := range map[string]string{
		"Bad.\n```json\n" + block + "\n```\nBye.": "Bad.\n\nBye.",
		"Bad.\n```\n" + block + "```":             "Bad.",
		"Bad.\n\n" + block:                        "Bad.",
	} {
		summary, got := parseReview(result)
		assert.Equal(t, want, summary)
		assert.Equal(t, one, got)
	}
	for _, result := range []string{"Fine.", block[:30], `{"findings": [{"line": "1-3", "body": "x"}]}`, `{"findings": [{"message": "x"}]}`} {
		summary, got := parseReview(result)
		assert.Equal(t, result, summary, "what is not understood is kept")
		assert.Empty(t, got)
	}
}
