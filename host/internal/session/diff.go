package session

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	maxDiffBytes = 4 << 20
	diffTimeout  = time.Minute
)

// Diff returns what the agent had changed in its checkout when it last finished.
func (s *Service) Diff(ctx context.Context, in api.SessionRef) (diff api.SessionDiff, err error) {
	r, err := find(ctx, s.db.Read(), in.ID)
	if err != nil {
		return diff, err
	}
	err = s.db.Read().QueryRowContext(ctx, `SELECT diff, truncated FROM session_diffs WHERE session_seq = $1`, r.seq).
		Scan(&diff.Diff, &diff.Truncated)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return diff, err
}

// captureDiff reads the changes while the copy is at hand, so that any node can
// show them later. Failing to does not fail the session.
func (s *Service) captureDiff(ctx context.Context, r *record) api.SessionDiff {
	if r.Checkout == nil || !r.writes() || r.Node != s.node.Name() {
		return api.SessionDiff{}
	}
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	diff, err := s.checkouts.Diff(ctx, r.ID)
	if err != nil && !errors.Is(err, checkout.ErrNoCopy) {
		s.log.Warn("cannot read a session's changes", "session", r.ID, "error", err)
	}
	return api.SessionDiff{Diff: text.Storable(string(diff[:min(len(diff), maxDiffBytes)])), Truncated: len(diff) > maxDiffBytes}
}

func (c *change) storeDiff(r *record, diff api.SessionDiff) error {
	if r.Checkout == nil {
		return nil
	}
	return c.exec(`INSERT INTO session_diffs (session_seq, diff, truncated) VALUES ($1, $2, $3)
		ON CONFLICT (session_seq) DO UPDATE SET diff = excluded.diff, truncated = excluded.truncated`, r.seq, diff.Diff, diff.Truncated)
}
