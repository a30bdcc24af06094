package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookcell/hookcell/abi"
)

// mirror is the host's cache of one repository: its branches, and the commits
// that sessions have asked for.
type mirror struct {
	Repository
	git        git
	credential func(context.Context, Repository) (Credential, error)
	updating   *semaphore.Weighted
}

func newMirror(repository Repository, options Options) *mirror {
	id := sha256.Sum256([]byte(repository.Name + "\n" + repository.URL))
	return &mirror{
		Repository: repository,
		git:        git{dir: filepath.Join(options.Dir, "mirrors", fmt.Sprintf("%x.git", id[:8])), secrets: options.Secrets},
		credential: options.Credential,
		updating:   semaphore.NewWeighted(1),
	}
}

// online returns g with a fresh credential for the repository.
func (m *mirror) online(ctx context.Context, g git) (git, error) {
	if m.Account == "" {
		return g, nil
	}
	var err error
	if g.credential, err = m.credential(ctx, m.Repository); err != nil {
		return g, fmt.Errorf("get a credential from account %s: %w", m.Account, err)
	}
	return g, nil
}

var headTarget = regexp.MustCompile(`(?m)^ref: refs/heads/(\S+)\tHEAD$`)

func (m *mirror) defaultBranch(ctx context.Context) (string, error) {
	remote, err := m.online(ctx, git{dir: os.DevNull, secrets: m.git.secrets})
	if err != nil {
		return "", err
	}
	listing, err := remote.output(ctx, "ls-remote", "--symref", m.URL, "HEAD")
	if err != nil {
		return "", err
	}
	match := headTarget.FindStringSubmatch(listing)
	if match == nil {
		return "", errors.New("the repository has no default branch")
	}
	return match[1], nil
}

// update fetches what the request needs and says where it stands to its base.
func (m *mirror) update(ctx context.Context, request abi.Checkout) (o origin, err error) {
	o = origin{Repository: m.Name, Head: request.SHA, Base: request.Base, PreparedAt: time.Now()}
	if o.Base == "" {
		if o.Base, err = m.defaultBranch(ctx); err != nil {
			return o, err
		}
	}
	if err := m.updating.Acquire(ctx, 1); err != nil {
		return o, err
	}
	defer m.updating.Release(1)
	if err := m.fetch(ctx, request); err != nil {
		return o, err
	}

	o.BaseCommit, err = m.git.line(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+o.Base)
	if answeredNo(err) {
		return o, fmt.Errorf("the repository has no branch %s", o.Base)
	} else if err != nil {
		return o, err
	}
	o.MergeBase, err = m.git.line(ctx, "merge-base", o.BaseCommit, o.Head)
	if answeredNo(err) {
		o.MergeBase = o.BaseCommit
	} else if err != nil {
		return o, err
	}
	outside, err := m.git.line(ctx, "rev-list", "--max-count=1", o.Head, "--not", "--branches")
	o.Foreign = outside != ""
	return o, err
}

func (m *mirror) fetch(ctx context.Context, request abi.Checkout) error {
	remote, err := m.online(ctx, m.git)
	if err != nil {
		return err
	}
	if err := m.git.create(ctx); err != nil {
		return err
	}
	fetch := func(refspec string) error {
		return remote.run(ctx, "fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", m.URL, refspec)
	}
	if err := fetch("+refs/heads/*:refs/heads/*"); err != nil || m.holds(ctx, request.SHA) {
		return err
	}
	// After a force push the ref has moved on, but forges still serve the commit.
	if request.Ref != "" && fetch(request.Ref) == nil && m.holds(ctx, request.SHA) {
		return nil
	}
	if err := fetch(request.SHA); err != nil {
		return fmt.Errorf("fetch commit %s: %w", request.SHA, err)
	}
	if !m.holds(ctx, request.SHA) {
		return fmt.Errorf("%s is not a commit", request.SHA)
	}
	return nil
}

// holds looks at the commit's files too, which an interrupted fetch may lack.
func (m *mirror) holds(ctx context.Context, commit string) bool {
	return m.git.run(ctx, "rev-list", "--quiet", "--objects", commit+"^{commit}", "--not", "--branches") == nil
}
