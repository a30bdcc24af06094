package account

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/hookcell/hookcell/host/internal/origin"
)

// issueComments is the [Commenter] of GitHub, and of Gitea, which has the same paths.
type issueComments struct{ *api }

func (issueComments) path(t origin.Thread) string {
	return fmt.Sprintf("/repos/%s/issues/%d/comments", t.Repository, t.Number)
}

func (c issueComments) Post(ctx context.Context, t origin.Thread, m Message) (Posted, error) {
	return c.create(ctx, t.Repository, c.path(t), object{"body": m.body()})
}

func (c issueComments) Edit(ctx context.Context, t origin.Thread, id string, m Message) error {
	return c.call(ctx, t.Repository, http.MethodPatch, "/repos/"+t.Repository+"/issues/comments/"+id, object{"body": m.body()}, nil)
}

func (c issueComments) Find(ctx context.Context, t origin.Thread, key string, since time.Time) (Posted, error) {
	return c.findMarked(ctx, t.Repository, c.path(t), url.Values{"since": {since.UTC().Format(time.RFC3339)}}, key)
}

// notes is GitLab's [Commenter].
type notes struct {
	*api
	site string
}

func collection(t origin.Thread) string {
	if t.Pull {
		return fmt.Sprintf("merge_requests/%d", t.Number)
	}
	return fmt.Sprintf("issues/%d", t.Number)
}

func (notes) path(t origin.Thread) string {
	return "/projects/" + url.PathEscape(t.Repository) + "/" + collection(t) + "/notes"
}

// linked adds the address that GitLab leaves out of a note.
func (n notes) linked(t origin.Thread, note Posted) Posted {
	if note.ID != "" {
		note.URL = n.site + "/" + t.Repository + "/-/" + collection(t) + "#note_" + note.ID
	}
	return note
}

func (n notes) Post(ctx context.Context, t origin.Thread, m Message) (Posted, error) {
	note, err := n.create(ctx, t.Repository, n.path(t), object{"body": m.body(), "internal": t.Internal})
	return n.linked(t, note), err
}

func (n notes) Edit(ctx context.Context, t origin.Thread, id string, m Message) error {
	return n.call(ctx, t.Repository, http.MethodPut, n.path(t)+"/"+id, object{"body": m.body()}, nil)
}

func (n notes) Find(ctx context.Context, t origin.Thread, key string, _ time.Time) (Posted, error) {
	note, err := n.findMarked(ctx, t.Repository, n.path(t), url.Values{"sort": {"asc"}}, key)
	return n.linked(t, note), err
}
