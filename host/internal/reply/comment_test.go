package reply

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account/githubtest"
)

var comment = abi.Reply{Type: abi.ReplyComment}

func TestOneCommentFollowsASession(t *testing.T) {
	f := newFixture(t)
	id := f.create(comment)
	end := f.start(id)
	assert.Equal(t, api.ReplyPending, f.await(id, commented).Status)
	assert.Contains(t, f.onlyComment(), "Working on it.")

	end("", "cannot open /srv/private")
	assert.Equal(t, api.ReplyPosted, f.await(id, settled).Status)
	assert.Contains(t, f.onlyComment(), "The session failed.")
	assert.NotContains(t, f.onlyComment(), "/srv/private")

	_, err := f.sessions.Retry(t.Context(), api.SessionRef{ID: id})
	require.NoError(t, err)
	f.start(id)("Ask @octocat about ghp_\u200b"+githubtest.Token[4:], "")
	f.await(id, settled)
	assert.Regexp(t, `^<!-- hookcell:\w+ -->\n\n\*\*Review\*\*\n\nAsk @\x{200b}octocat about \[redacted\]$`, f.onlyComment())
	assert.Equal(t, "7", f.github.State().Comments[0].Number)
}

func TestADestinationReplacesTheOrigin(t *testing.T) {
	f := newFixture(t)
	f.finish(abi.Reply{Type: abi.ReplyComment, Destination: "tracker"}, "Done.")
	assert.Contains(t, f.onlyComment(), "Done.")
	assert.Equal(t, "99", f.github.State().Comments[0].Number)
}

func TestALostAnswerPostsNothingTwice(t *testing.T) {
	f := newFixture(t)
	f.github.Fail("POST /comments", githubtest.BadGatewayAfterSuccess)
	assert.Equal(t, api.ReplyPosted, f.finish(comment, "Done.").Status)
	assert.Contains(t, f.onlyComment(), "Done.")
}

func TestManySessionsEndingAsTheyStartEachGetOneComment(t *testing.T) {
	f := newFixture(t)
	f.github.Fail("POST /comments", githubtest.BadGatewayAfterSuccess, githubtest.BadGatewayAfterSuccess)
	var ids []string
	for number := range 20 {
		id := f.ask(pullRequest(number+1), &comment, nil).SessionID
		f.start(id)("Done.", "")
		ids = append(ids, id)
	}
	for _, id := range ids {
		require.Equal(t, api.ReplyPosted, f.await(id, settled).Status)
	}
	comments := f.github.State().Comments
	require.Len(t, comments, len(ids))
	for _, posted := range comments {
		assert.Contains(t, posted.Body, "Done.")
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	f := newFixture(t)
	id := f.create(comment)
	end := f.start(id)
	f.await(id, commented)

	reset := time.Now().Add(3 * time.Second).Truncate(time.Second)
	f.github.Fail("PATCH ", githubtest.RateLimited(reset))
	end("Done.", "")
	assert.Equal(t, api.ReplyPosted, f.await(id, settled).Status)
	edits := f.github.Exchanges("PATCH ")
	require.Len(t, edits, 2)
	assert.False(t, edits[1].At.Before(reset))
}

func TestADeletedCommentIsReplaced(t *testing.T) {
	f := newFixture(t)
	id := f.create(comment)
	end := f.start(id)
	f.await(id, commented)
	f.github.Update(func(s *githubtest.State) { s.Comments = nil })
	end("Done.", "")
	assert.Equal(t, api.ReplyPosted, f.await(id, settled).Status)
	assert.Contains(t, f.onlyComment(), "Done.")
}

func TestARefusalShowsOnTheSessionUntilItIsReposted(t *testing.T) {
	f := newFixture(t)
	ref := api.SessionRef{ID: f.create(comment)}
	end := f.start(ref.ID)
	f.await(ref.ID, commented)
	f.github.Fail("PATCH ", githubtest.Forbidden)
	end("Done.", "")
	failed := f.await(ref.ID, settled)
	assert.Equal(t, api.ReplyFailed, failed.Status)
	assert.Contains(t, failed.Error, `403 Forbidden "Resource not accessible by integration"`)

	reposted, err := f.replies.Repost(t.Context(), ref)
	require.NoError(t, err)
	assert.Equal(t, 1, reposted.Run, "the agent does not run again")
	assert.Equal(t, api.SessionReply{Type: comment.Type, Status: api.ReplyPosted, URL: failed.URL}, f.await(ref.ID, settled))
	_, err = f.replies.Repost(t.Context(), ref)
	assert.ErrorIs(t, err, api.ErrConflict)
}
