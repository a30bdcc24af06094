// Package checkout gives a session a private working copy of a repository, and
// turns the agent's changes to it into a branch. It knows no database.
//
// Once an agent has run, all of its copy is hostile, .git most of all. The host
// never opens that repository again: it works in a bare one of its own, the
// session's ledger, which borrows its objects from the mirror.
package checkout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hookcell/hookcell/host/internal/confine"
	"github.com/hookcell/hookcell/host/internal/redact"
)

// Credential is sent as HTTP basic authentication. The zero value sends nothing.
type Credential struct{ Username, Password string }

// Options configure a [Manager].
type Options struct {
	// Dir is the folder for mirrors and copies. It must be private to the host,
	// as the data folder is.
	Dir          string
	Repositories []Repository
	// Credential is called at the moment of each fetch or push of a repository
	// that names an account.
	Credential func(context.Context, Repository) (Credential, error)
	// Secrets are never pushed, and credentials are added to them. Nil starts
	// an empty set.
	Secrets *redact.Secrets
}

// Manager keeps mirrors and copies. It is safe for concurrent use on different
// sessions.
type Manager struct {
	copies, ledgers string
	mirrors         map[string]*mirror
	secrets         *redact.Secrets
}

// NewManager returns a manager. It writes no file until a copy is prepared.
func NewManager(options Options) *Manager {
	if options.Secrets == nil {
		options.Secrets = new(redact.Secrets)
	}
	options.Dir = confine.RealPath(options.Dir)
	m := &Manager{
		copies:  filepath.Join(options.Dir, "copies"),
		ledgers: filepath.Join(options.Dir, "ledgers"),
		mirrors: map[string]*mirror{},
		secrets: options.Secrets,
	}
	for _, repository := range options.Repositories {
		m.mirrors[repository.Name] = newMirror(repository, options)
	}
	return m
}

// Path is where the session's copy is, or will be once it is prepared.
func (m *Manager) Path(sessionID string) string { return filepath.Join(m.copies, sessionID) }

// Remove deletes the session's copy, if it has one.
func (m *Manager) Remove(sessionID string) error {
	ledger, err := confine.SessionFolder(m.ledgers, sessionID)
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(ledger), confine.RemoveAll(m.Path(sessionID)))
}

// Probe checks that a listed repository answers, and returns its default branch.
func (m *Manager) Probe(ctx context.Context, name string) (string, error) {
	mirror, err := m.mirror(name)
	if err != nil {
		return "", err
	}
	return mirror.defaultBranch(ctx)
}

func (m *Manager) mirror(name string) (*mirror, error) {
	if mirror := m.mirrors[name]; mirror != nil {
		return mirror, nil
	}
	return nil, fmt.Errorf("repository %q is not listed under repositories in the config", name)
}

// origin says what a copy was made from. It is the last thing written, so a
// copy without one is incomplete.
type origin struct {
	Repository string
	Head       string
	// Base is a branch, and BaseCommit is where it stood.
	Base, BaseCommit string
	// MergeBase is BaseCommit when the histories are unrelated.
	MergeBase string
	// Foreign is set when no branch of the repository holds Head.
	Foreign    bool
	PreparedAt time.Time
}

const originFile = "origin.json"

func (m *Manager) ledger(sessionID string) git {
	return git{dir: filepath.Join(m.ledgers, sessionID), secrets: m.secrets}
}

func (m *Manager) readOrigin(sessionID string) (origin, error) {
	var o origin
	ledger, err := confine.SessionFolder(m.ledgers, sessionID)
	if err != nil {
		return o, err
	}
	data, err := os.ReadFile(filepath.Join(ledger, originFile))
	if errors.Is(err, fs.ErrNotExist) {
		return o, ErrNoCopy
	} else if err != nil {
		return o, err
	}
	return o, json.Unmarshal(data, &o)
}
