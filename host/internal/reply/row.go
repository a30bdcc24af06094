package reply

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

// leaseTime outlasts an attempt, so that a lease ends early only by release.
const leaseTime = attemptTimeout + 10*time.Second

var (
	errStale = errors.New("the reply has moved on")
	errBusy  = errors.New("another job is posting the reply")
)

// row is a reply that one job has leased.
type row struct {
	args
	target    target
	nonce     string
	createdAt time.Time
	// attempts counts this one.
	attempts int64
	progress progress
}

// progress spares a later attempt work. It may lag behind the provider, since
// a post can succeed without its answer arriving.
type progress struct {
	Comment account.Posted `json:"comment,omitzero"`
	Outcome outcome        `json:"outcome,omitzero"`
}

// outcome is the review or pull request that was made of one run's result.
type outcome struct {
	Run int    `json:"run"`
	URL string `json:"url,omitempty"`
	// Text is for the status comment.
	Text string `json:"text"`
}

// key identifies one of the things that the reply posts. Seeing one key tells
// nothing of the others, so nobody can plant a marker to suppress a post.
func (r *row) key(purpose ...any) string {
	sum := sha256.Sum256(fmt.Appendln([]byte(r.nonce), purpose...))
	return fmt.Sprintf("%x", sum[:16])
}

// url is where a person finds the reply to a run.
func (r *row) url(run int) string {
	if o := r.progress.Outcome; o.Run == run && o.URL != "" {
		return o.URL
	}
	return r.progress.Comment.URL
}

// lease makes the job the only one, on any node, that posts this reply.
func (s *Service) lease(ctx context.Context, job args) (*row, error) {
	r, now := &row{args: job}, time.Now()
	return r, s.options.DB.Write(ctx, func(tx *store.Tx) error {
		var target, progress []byte
		var createdAt, busyUntil int64
		err := tx.QueryRowContext(ctx, `
			UPDATE replies SET attempts = attempts + 1 WHERE session_id = $1 AND revision = $2
			RETURNING target, nonce, created_at, attempts, progress, busy_until`, job.SessionID, job.Revision,
		).Scan(&target, &r.nonce, &createdAt, &r.attempts, &progress, &busyUntil)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return errStale
		case err != nil:
			return err
		case busyUntil > now.UnixMilli():
			return errBusy
		}
		r.createdAt = time.UnixMilli(createdAt)
		_, err = tx.ExecContext(ctx, `UPDATE replies SET busy_until = $2 WHERE session_id = $1`, job.SessionID, now.Add(leaseTime).UnixMilli())
		return errors.Join(err, json.Unmarshal(target, &r.target), json.Unmarshal(progress, &r.progress))
	})
}

// release saves the progress and, unless the session has changed meanwhile,
// shows the state on it. Settling a revision makes every job for it stale.
func (s *Service) release(ctx context.Context, r *row, state api.SessionReply, settled bool) error {
	progress, err := json.Marshal(r.progress)
	if err != nil {
		return err
	}
	_, err = s.options.DB.Exec(ctx, `UPDATE replies SET progress = $3, busy_until = 0 WHERE session_id = $1 AND attempts = $2`,
		r.SessionID, r.attempts, string(progress))
	if err != nil {
		return err
	}
	next := r.Revision
	if settled {
		next++
	}
	err = s.options.DB.Write(ctx, func(tx *store.Tx) error {
		// The session's row comes first, as in the session's own transactions.
		if err := session.SetReply(ctx, tx, r.SessionID, state); err != nil {
			return err
		}
		changed, err := tx.Changed(ctx, `UPDATE replies SET revision = $3 WHERE session_id = $1 AND revision = $2`, r.SessionID, r.Revision, next)
		if err == nil && changed == 0 {
			return errStale
		}
		return err
	})
	if errors.Is(err, errStale) {
		return nil
	}
	return err
}
