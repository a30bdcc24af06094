package account

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/hookcell/hookcell/host/internal/markdown"
	"github.com/hookcell/hookcell/host/internal/origin"
)

// GitHub is what an account can do there beyond commenting.
type GitHub struct{ api *api }

func (g *GitHub) get(ctx context.Context, repository, path string, out any) error {
	return g.api.call(ctx, repository, http.MethodGet, "/repos/"+repository+path, nil, out)
}

type pullRequest struct {
	State      string
	Head, Base struct {
		SHA, Ref string
		// Repo is null once a fork has been deleted.
		Repo struct {
			FullName string `json:"full_name"`
		}
	}
}

func (g *GitHub) pullRequest(ctx context.Context, t origin.Thread) (pull pullRequest, err error) {
	err = g.get(ctx, t.Repository, fmt.Sprintf("/pulls/%d", t.Number), &pull)
	return pull, err
}

// Patches returns the hunks of each file that a pull request changes as of a
// commit. GitHub leaves out files that are binary or huge, and all past the 300th.
func (g *GitHub) Patches(ctx context.Context, t origin.Thread, sha string) (map[string]string, error) {
	pull, err := g.pullRequest(ctx, t)
	if err != nil {
		return nil, err
	}
	var comparison struct {
		Files []struct{ Filename, Patch string }
	}
	if err := g.get(ctx, t.Repository, "/compare/"+url.PathEscape(pull.Base.SHA+"..."+sha)+"?per_page=1", &comparison); err != nil {
		return nil, err
	}
	patches := map[string]string{}
	for _, file := range comparison.Files {
		patches[file.Filename] = file.Patch
	}
	return patches, nil
}

// Finding is a remark on a line of a file, as the file is after the change.
type Finding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
}

func reviewsPath(t origin.Thread) string {
	return fmt.Sprintf("/repos/%s/pulls/%d/reviews", t.Repository, t.Number)
}

// FindReview returns the zero value unless a review has the key.
func (g *GitHub) FindReview(ctx context.Context, t origin.Thread, key string) (Posted, error) {
	return g.api.findMarked(ctx, t.Repository, reviewsPath(t), url.Values{}, key)
}

// PostReview comments on a commit. It never approves or blocks: an agent's
// word must not count towards a merge.
func (g *GitHub) PostReview(ctx context.Context, t origin.Thread, sha string, summary Message, findings []Finding) (Posted, error) {
	comments := []object{}
	for _, f := range findings {
		comments = append(comments, object{"path": f.Path, "line": f.Line, "side": "RIGHT", "body": Message{summary.Key, f.Body}.body()})
	}
	return g.api.create(ctx, t.Repository, reviewsPath(t), object{"commit_id": sha, "event": "COMMENT", "body": summary.body(), "comments": comments})
}

// FindPullRequest returns the zero value unless the branch has a pull request,
// open or not.
func (g *GitHub) FindPullRequest(ctx context.Context, repository, branch string) (Posted, error) {
	owner, _, _ := strings.Cut(repository, "/")
	var pulls []entry
	err := g.get(ctx, repository, "/pulls?"+url.Values{"head": {owner + ":" + branch}, "state": {"all"}}.Encode(), &pulls)
	if err != nil || len(pulls) == 0 {
		return Posted{}, err
	}
	return pulls[0].posted(), nil
}

// OpenPullRequest proposes to merge branch into base.
func (g *GitHub) OpenPullRequest(ctx context.Context, repository, branch, base, title string, description Message) (Posted, error) {
	return g.api.create(ctx, repository, "/repos/"+repository+"/pulls",
		object{"head": branch, "base": base, "title": markdown.Title(title), "body": description.body()})
}
