package checkout

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hookcell/hookcell/host/internal/text"
)

// maxEditBytes bounds the new and changed files of one copy.
const maxEditBytes = 100 << 20

// Diff returns what the agent has changed in its copy as a unified diff, with
// secrets redacted. It shows new files, and those that a push would withhold.
func (m *Manager) Diff(ctx context.Context, sessionID string) ([]byte, error) {
	e, err := m.readEdits(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	defer e.root.Close()
	commit, err := e.commit(ctx, "refs/heads/shown", Change{}, e.names, func(string, string) error { return nil })
	if err != nil {
		return nil, err
	}
	diff, err := e.ledger.output(ctx, "diff-tree", "-p", "--find-renames", e.origin.Head, commit)
	return []byte(m.secrets.Redact(diff)), err
}

// edits is how a copy differs from what the agent was given.
type edits struct {
	workingCopy
	ledger    git
	origin    origin
	head, now tree
	names     []string
}

// readEdits leaves the root of the copy for the caller to close.
func (m *Manager) readEdits(ctx context.Context, sessionID string) (*edits, error) {
	o, err := m.readOrigin(sessionID)
	if err != nil {
		return nil, err
	}
	e := &edits{ledger: m.ledger(sessionID), origin: o}
	files, err := readLayout(ctx, e.ledger, o)
	if err != nil {
		return nil, err
	}
	e.head, e.given = files.head, files.given
	if e.root, err = os.OpenRoot(m.Path(sessionID)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoCopy, err)
	}
	if e.now, err = e.scan(ctx, e.ledger); err != nil {
		e.root.Close()
		return nil, fmt.Errorf("read the agent's changes: %w", err)
	}
	e.names = e.now.differences(e.given)
	return e, nil
}

// commit records the named edits on top of the head, at a ref of the ledger.
// It hands git the very bytes that accept has seen, and never a path to read.
func (e *edits) commit(ctx context.Context, ref string, change Change, names []string, accept func(name, content string) error) (string, error) {
	var deletions, writes strings.Builder
	for _, name := range names {
		file, exists := e.now[name]
		if !exists {
			fmt.Fprintf(&deletions, "D %s\n", quotePath(name))
			continue
		}
		if int64(writes.Len())+file.size > maxEditBytes {
			return "", fmt.Errorf("%w: the changed files hold more than %d MiB", ErrRefused, maxEditBytes>>20)
		}
		var content strings.Builder
		if err := e.copyTo(&content, name, file); err != nil {
			return "", fmt.Errorf("read the agent's changes: %w", err)
		}
		if err := accept(name, content.String()); err != nil {
			return "", err
		}
		fmt.Fprintf(&writes, "M %s inline %s\ndata %d\n%s\n", file.mode, quotePath(name), content.Len(), content.String())
	}

	plain := strings.NewReplacer("<", "", ">", "")
	message := e.ledger.secrets.Redact(text.Printable(strings.TrimSpace(change.Message))) + "\n"
	script := fmt.Sprintf("commit %s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\nfrom %s\n%s%s\nget-mark :1\n",
		ref, plain.Replace(text.Line(change.AuthorName, 200)), plain.Replace(text.Line(change.AuthorEmail, 200)),
		e.origin.PreparedAt.Unix(), len(message), message, e.origin.Head, deletions.String(), writes.String())
	return e.ledger.reading(script).line(ctx, "fast-import", "--quiet", "--force")
}

func quotePath(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
}
