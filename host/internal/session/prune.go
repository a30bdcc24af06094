package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/store"
)

// MinRecordAge is how long a finished session is remembered at least. Its row
// is what makes a repeated delivery a duplicate, and some providers let people
// resend an event for a month.
const MinRecordAge = 31 * 24 * time.Hour

// Retention says how long after a session has finished each part of it is kept.
type Retention struct {
	// Files are the agent's home and the checkout, which a follow-up needs.
	Files time.Duration
	// Logs are the events and the diff.
	Logs time.Duration
	// Records are the sessions themselves, with their prompts and results. Less
	// than [MinRecordAge] counts as that.
	Records time.Duration
}

// Prune removes what finished sessions no longer need. Every node calls it,
// since each can remove only its own files.
func (s *Service) Prune(ctx context.Context, keep Retention) error {
	now := s.now()
	recordsBefore := now.Add(-max(keep.Records, MinRecordAge))
	return errors.Join(
		step("remove old sessions", s.pruneFinished(ctx, recordsBefore, `TRUE`, (*change).deleteRecord)),
		step("remove old logs", s.pruneFinished(ctx, now.Add(-keep.Logs),
			`EXISTS (SELECT 1 FROM session_events WHERE session_seq = seq)`, (*change).deleteLog)),
		step("remove old totals", s.change(ctx, func(c *change) error { return c.deleteTotals(recordsBefore) })),
		step("remove old files", s.pruneFiles(ctx, now.Add(-keep.Files))),
	)
}

// pruneFinished searches outside the lock, and checks again inside it that each
// session has not been retried.
func (s *Service) pruneFinished(ctx context.Context, before time.Time, condition string, remove func(*change, *record) error) error {
	for after := int64(0); ; {
		found, err := store.All(ctx, s.db.Read(), store.Value[int64], `SELECT seq FROM sessions
			WHERE seq > $1 AND finished_at < $2 AND `+condition+` ORDER BY seq LIMIT $3`, after, millis(before), batchSize)
		if err != nil || len(found) == 0 {
			return err
		}
		err = s.change(ctx, func(c *change) error {
			for _, after = range found {
				r, err := first(ctx, c.tx, `WHERE seq = $1 AND finished_at < $2`, after, millis(before))
				if r != nil {
					err = remove(c, r)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (c *change) deleteRecord(r *record) error {
	c.counts[r.Status]--
	if err := c.exec(`DELETE FROM sessions WHERE seq = $1`, r.seq); err != nil || r.Checkout == nil {
		return err
	}
	return c.exec(`DELETE FROM workspaces WHERE path = $1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE workspace_path = $1)`, r.WorkspacePath)
}

func (c *change) deleteLog(r *record) error {
	if err := c.exec(`DELETE FROM session_events WHERE session_seq = $1`, r.seq); err != nil {
		return err
	}
	return c.exec(`DELETE FROM session_diffs WHERE session_seq = $1`, r.seq)
}

func (c *change) deleteTotals(before time.Time) error {
	if err := c.exec(`DELETE FROM session_starts WHERE minute < $1`, hourAgo(c.at)); err != nil {
		return err
	}
	if err := c.exec(`DELETE FROM session_hours WHERE hour < $1`, millis(before)); err != nil {
		return err
	}
	return c.exec(`DELETE FROM session_lanes WHERE created_at < $1 AND started_at < $2 AND NOT EXISTS (
		SELECT 1 FROM sessions WHERE sessions.lane = session_lanes.lane AND finished_at IS NULL)`,
		millis(before), millis(c.at.Add(-answer.MaxDelay)))
}

// oldFiles selects the sessions whose files on a node may go: those that
// finished before a time, were removed, or have moved to another node.
const oldFiles = `SELECT session_id FROM session_files LEFT JOIN sessions ON sessions.id = session_id
	WHERE session_files.node = $1 AND (sessions.id IS NULL OR finished_at < $2 OR sessions.node NOT IN ('', $1))`

func (s *Service) pruneFiles(ctx context.Context, before time.Time) error {
	ids, err := store.All(ctx, s.db.Read(), store.Value[string], oldFiles, s.node.Name(), millis(before))
	failures := []error{err}
	for _, id := range ids {
		if err := s.removeFiles(ctx, id, before); err != nil {
			failures = append(failures, fmt.Errorf("session %s: %w", id, err))
		}
	}
	return errors.Join(failures...)
}

// removeFiles first ends the session's claim to the files, so that no follow-up
// finds them half gone, and forgets them only when they are.
func (s *Service) removeFiles(ctx context.Context, id string, before time.Time) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	var old bool
	here := s.node.Name()
	err := s.change(ctx, func(c *change) (err error) {
		old, err = store.One(ctx, c.tx, store.Value[bool], `SELECT EXISTS (`+oldFiles+` AND session_id = $3)`, here, millis(before), id)
		if err != nil || !old {
			return err
		}
		return c.exec(`UPDATE sessions SET resume = '' WHERE id = $1 AND node = $2`, id, here)
	})
	if err != nil || !old {
		return err
	}
	if err := errors.Join(s.runner.Remove(id), s.checkouts.Remove(id)); err != nil {
		return err
	}
	return s.change(ctx, func(c *change) error {
		return c.exec(`DELETE FROM session_files WHERE node = $1 AND session_id = $2 AND NOT EXISTS (
			SELECT 1 FROM sessions WHERE id = $2 AND node = $1 AND status = $3)`, here, id, string(api.SessionRunning))
	})
}

// awaitPruning keeps a retry from making files while its old ones are removed.
func (s *Service) awaitPruning() {
	s.pruning.Lock()
	defer s.pruning.Unlock()
}
