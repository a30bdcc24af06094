// Package checkout gives a session a private working copy of a repository, and
// turns the agent's changes to it into a branch. It knows no database.
package checkout

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/redact"
)

// DiffFile is where in a copy the agent finds the diff against the base.
const DiffFile = ".git/base.diff"

// Credential is sent as HTTP basic authentication. The zero value sends nothing.
type Credential struct{ Username, Password string }

// Options configure a [Manager].
type Options struct {
	// Dir is the real path of the folder for mirrors and copies. It must be
	// private to the host, as the data folder is.
	Dir          string
	Repositories []Repository
	// Credential is called at the moment of each fetch or push of a repository
	// that names an account.
	Credential func(context.Context, Repository) (Credential, error)
	// Secrets are never pushed. Nil starts an empty set.
	Secrets *redact.Secrets
}

// Manager keeps mirrors and copies. It is safe for concurrent use.
type Manager struct{ options Options }

// NewManager returns a manager. It touches no file until a copy is prepared.
func NewManager(options Options) *Manager { return &Manager{options} }

// Path is where the session's copy is, or will be once it is prepared.
func (m *Manager) Path(sessionID string) string {
	return filepath.Join(m.options.Dir, "copies", sessionID)
}

// Prepare makes a fresh copy at [Manager.Path], replacing any earlier one.
func (m *Manager) Prepare(ctx context.Context, sessionID string, request abi.Checkout) error {
	return errors.ErrUnsupported
}

// Diff returns the unified diff from the merge base to the checked-out commit.
func (m *Manager) Diff(ctx context.Context, sessionID string) ([]byte, error) {
	return nil, errors.ErrUnsupported
}

// Change describes the commit that [Manager.Push] makes.
type Change struct {
	Branch      string
	Message     string
	AuthorName  string
	AuthorEmail string
}

// Pushed describes a branch that holds the agent's changes.
type Pushed struct {
	Commit string
	// Base is the branch that the copy was prepared against.
	Base string
	// Files are the paths that the commit changes.
	Files []string
	// Withheld are changed paths that were left out, such as workflow files.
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

// Push commits the agent's changes and pushes them to a new branch.
func (m *Manager) Push(ctx context.Context, sessionID string, change Change) (Pushed, error) {
	return Pushed{}, errors.ErrUnsupported
}

// Remove deletes the session's copy, if it has one.
func (m *Manager) Remove(sessionID string) error { return errors.ErrUnsupported }
