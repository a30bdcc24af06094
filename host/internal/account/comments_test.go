package account

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/account/githubtest"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
)

// step is a request that a script expects next, with its answer.
type step struct{ request, body, answer string }

func scripted(t *testing.T, kind, root string, steps ...step) (Commenter, string) {
	script := make(chan step, len(steps))
	for _, s := range steps {
		script <- s
	}
	close(script)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := <-script
		assert.Equal(t, next.request, r.Method+" "+r.RequestURI)
		assert.Equal(t, "Bearer "+githubtest.Token, r.Header.Get("Authorization"))
		if body, _ := io.ReadAll(r.Body); next.body != "" {
			assert.JSONEq(t, next.body, string(body))
		}
		fmt.Fprint(w, next.answer)
	}))
	t.Cleanup(func() { server.Close(); assert.Empty(t, script) })
	set, _ := openSet(t, Config{Kind: kind, URL: server.URL + root})
	return set.Named("bot"), server.URL
}

// postFindEdit takes a comment through its life, and returns it.
func postFindEdit(t *testing.T, c Commenter, thread origin.Thread, text string) Posted {
	posted, err := c.Post(t.Context(), thread, Message{"k", text})
	require.NoError(t, err)
	found, err := c.Find(t.Context(), thread, "k", time.Unix(60, 0))
	require.NoError(t, err)
	require.Equal(t, posted, found)
	require.NoError(t, c.Edit(t.Context(), thread, found.ID, Message{"k", text}))
	return found
}

func TestGitHubFindsACommentPastTheFirstPage(t *testing.T) {
	github := githubtest.New(t)
	github.Update(func(s *githubtest.State) {
		for id := range 150 {
			s.Comments = append(s.Comments, githubtest.Post{ID: id, Number: "7", Body: "> " + origin.Marker("k")})
		}
	})
	set, _ := openSet(t, Config{Kind: "github", URL: github.URL})
	postFindEdit(t, set.Named("bot"), origin.Thread{Repository: "acme/api", Number: 7}, strings.Repeat("@a ", 100_000))
	assert.Contains(t, github.State().Comments[150].Body, "cut short")
}

func TestGitea(t *testing.T) {
	const comment = `{"id": 5, "html_url": "u", "body": "<!-- hookcell:k -->\n\nDone"}`
	gitea, _ := scripted(t, "gitea", "/api/v1",
		step{"POST /api/v1/repos/acme/api/issues/7/comments", `{"body": "<!-- hookcell:k -->\n\nDone"}`, comment},
		step{"GET /api/v1/repos/acme/api/issues/7/comments?page=1&per_page=100&since=1970-01-01T00%3A01%3A00Z", "", "[" + comment + "]"},
		step{"PATCH /api/v1/repos/acme/api/issues/comments/5", "", comment})
	assert.Equal(t, Posted{"5", "u"}, postFindEdit(t, gitea, origin.Thread{Repository: "acme/api", Number: 7}, "Done"))
}

func TestGitLab(t *testing.T) {
	const notes, body = "/api/v4/projects/acme%2Fweb%2Fapi/merge_requests/7/notes", `"<!-- hookcell:k -->\n\n/\u200bmerge"`
	gitlab, site := scripted(t, "gitlab", "/api/v4",
		step{"POST " + notes, `{"body": ` + body + `, "internal": true}`, `{"id": 5}`},
		step{"GET " + notes + "?page=1&per_page=100&sort=asc", "", `[{"id": 4, "body": "Hello"}, {"id": 5, "body": ` + body + `}]`},
		step{"PUT " + notes + "/5", `{"body": ` + body + `}`, `{}`})
	note := postFindEdit(t, gitlab, origin.Thread{Repository: "acme/web/api", Number: 7, Pull: true, Internal: true}, "/merge")
	assert.Equal(t, site+"/acme/web/api/-/merge_requests/7#note_5", note.URL)
}

func TestSlack(t *testing.T) {
	const (
		metadata = `"metadata": {"event_type": "hookcell_reply", "event_payload": {"key": "k"}}`
		common   = `"channel": "C1", "parse": "none", ` + metadata
		whole    = `"Title\n<\u200b!here>"`
		replies  = "GET /conversations.replies?channel=C1&%sinclude_all_metadata=true&oldest=60&ts=1.0"
	)
	slack, _ := scripted(t, "slack", "",
		step{"POST /chat.postMessage", `{` + common + `, "thread_ts": "1.0", "unfurl_links": false, "unfurl_media": false,
			"text": "Title", "blocks": [{"type": "markdown", "text": ` + whole + `}]}`, `{"ok": true, "ts": "2.0"}`},
		step{fmt.Sprintf(replies, ""), "", `{"ok": true, "messages": [{"ts": "1.0"}], "response_metadata": {"next_cursor": "c"}}`},
		step{fmt.Sprintf(replies, "cursor=c&"), "", `{"ok": true, "messages": [{"ts": "2.0", ` + metadata + `}]}`},
		step{"POST /chat.update", "", `{"ok": false, "error": "invalid_blocks"}`},
		step{"POST /chat.update", `{` + common + `, "ts": "2.0", "text": ` + whole + `}`, `{"ok": true}`},
		step{"POST /chat.postMessage", "", `{"ok": false, "error": "internal_error"}`},
		step{"POST /chat.postMessage", "", `{"ok": false, "error": "missing_scope", "needed": "chat:write"}`})
	thread := origin.Thread{Channel: "C1", Timestamp: "1.0"}
	assert.Equal(t, "2.0", postFindEdit(t, slack, thread, "Title\n<!here>").ID)

	_, err := slack.Post(t.Context(), thread, Message{})
	assert.True(t, remote.Temporary(err))
	_, err = slack.Post(t.Context(), thread, Message{})
	assert.Equal(t, &remote.Error{Text: "chat.postMessage: missing_scope chat:write"}, err)
}
