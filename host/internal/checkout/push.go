package checkout

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Change describes the commit that [Manager.Push] makes.
type Change struct {
	Branch      string
	Message     string
	AuthorName  string
	AuthorEmail string
	// Confirm, if set, is asked once the files have been read. Its error stops the push.
	Confirm func() error
}

// Pushed describes a branch that holds the agent's changes.
type Pushed struct {
	Commit string
	// Base is the branch that the copy was prepared against.
	Base string
	// Files are the paths that the commit changes. The agent chose these names.
	Files []string
	// Withheld are changed paths that were left out: workflow files, and agent
	// configuration that the copy had from the base.
	Withheld []string
}

var (
	// ErrNoChanges means that the agent changed nothing that may be pushed.
	ErrNoChanges = errors.New("the agent changed no file that may be pushed")
	// ErrNoCopy means that this node has no copy for the session.
	ErrNoCopy = errors.New("the session has no checkout on this node")
	// ErrRefused marks a push that would fail the same way again.
	ErrRefused = errors.New("push refused")
)

// Push commits the copy's files, as the agent left them, on top of the commit
// that was checked out, and pushes that to a new branch. The same files make
// the same commit, so it is safe to repeat. It never moves an existing branch.
// With [ErrNoChanges], Pushed still lists what was withheld.
func (m *Manager) Push(ctx context.Context, sessionID string, change Change) (Pushed, error) {
	if !validRef(change.Branch) {
		return Pushed{}, fmt.Errorf("%w: %q is not a branch name", ErrRefused, change.Branch)
	}
	e, err := m.readEdits(ctx, sessionID)
	if err != nil {
		return Pushed{}, err
	}
	defer e.root.Close()
	mirror, err := m.mirror(e.origin.Repository)
	if err != nil {
		return Pushed{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	pushed := Pushed{Base: e.origin.Base}
	for _, name := range e.names {
		if isPipeline(name) || e.given[name] != e.head[name] {
			pushed.Withheld = append(pushed.Withheld, name)
		} else {
			pushed.Files = append(pushed.Files, name)
		}
	}
	if len(pushed.Files) == 0 {
		return pushed, ErrNoChanges
	}
	if err := checkForeignPipelines(ctx, e.ledger, e.origin, e.head); err != nil {
		return pushed, err
	}
	refuseSecrets := func(name, content string) error { return m.checkSecrets(ctx, e, name, content) }
	if pushed.Commit, err = e.commit(ctx, "refs/heads/pushed", change, pushed.Files, refuseSecrets); err != nil {
		return pushed, err
	}
	if change.Confirm != nil {
		if err := change.Confirm(); err != nil {
			return pushed, err
		}
	}
	remote, err := mirror.online(ctx, e.ledger)
	if err != nil {
		return pushed, err
	}
	return pushed, createBranch(ctx, remote, mirror.URL, "refs/heads/"+change.Branch, pushed.Commit)
}

// checkSecrets refuses a file that holds more known secrets than it did.
func (m *Manager) checkSecrets(ctx context.Context, e *edits, name, content string) error {
	count := func(s string) int {
		return strings.Count(m.secrets.Redact(s), redact.Mark) - strings.Count(s, redact.Mark)
	}
	added := count(content)
	if before, existed := e.given[name]; added > 0 && existed {
		original, err := e.ledger.output(ctx, "cat-file", "blob", before.id)
		if err != nil {
			return err
		}
		added -= count(original)
	} else if !existed {
		added += count(name)
	}
	if added > 0 {
		return fmt.Errorf("%w: the agent wrote a secret into %q", ErrRefused, m.secrets.Redact(name))
	}
	return nil
}

func createBranch(ctx context.Context, remote git, url, ref, commit string) error {
	listing, err := remote.output(ctx, "ls-remote", url, ref)
	switch {
	case err != nil || strings.Contains(listing, commit+"\t"+ref+"\n"):
		return err
	case strings.Contains(listing, "\t"+ref+"\n"):
		return fmt.Errorf("%w: %s already exists", ErrRefused, ref)
	}
	status, err := remote.output(ctx, "push", "--porcelain", url, commit+":"+ref)
	if _, reason, rejected := strings.Cut(status, "rejected]"); err != nil && rejected {
		reason, _, _ = strings.Cut(reason, "\n")
		return fmt.Errorf("%w by the server %s: %w", ErrRefused, text.Line(reason, 300), err)
	}
	return err
}
