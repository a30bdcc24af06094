package reply

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

// target is where a session's comments go. It is empty for a callback, and for
// a pull request that no thread asked for.
type target struct {
	Account string        `json:"account,omitempty"`
	Thread  origin.Thread `json:"thread,omitzero"`
	// SHA is the commit that a review is pinned to.
	SHA string `json:"sha,omitempty"`
}

// admit applies the guards to a session about to be made, and records where its
// reply will go. A reply that could never be posted is refused here, before an
// agent is paid for.
func (s *Service) admit(ctx context.Context, tx *store.Tx, c session.Creation) (session.Result, error) {
	from := origin.Of(c.Delivery)
	if from.Own {
		return session.Result{Status: session.Skipped, Reason: "one of hookcell's own replies caused this event"}, nil
	}
	if c.Request.Reply == nil {
		return session.Result{}, nil
	}
	to, err := s.aim(c, from)
	if err != nil {
		return session.Result{Status: session.Refused, Reason: fmt.Sprintf("reply %q: %v", c.Request.Reply.Type, err)}, nil
	}

	now := time.Now()
	thread := capped(c.Delivery.Source, from.Thread)
	if thread.Valid {
		recent, err := store.One(ctx, tx, store.Value[int], `SELECT COUNT(*) FROM replies WHERE thread = $1 AND created_at > $2`,
			thread, now.Add(-24*time.Hour).UnixMilli())
		if err != nil {
			return session.Result{}, fmt.Errorf("count the thread's sessions: %w", err)
		}
		if recent >= s.options.Limits.SessionsPerDay {
			reason := fmt.Sprintf("%s has had %d sessions in 24 hours, which is limits.threads.sessionsPerDay", from.Thread, recent)
			return session.Result{Status: session.Skipped, Reason: reason}, nil
		}
	}
	encoded, err := json.Marshal(to)
	if err != nil {
		return session.Result{}, err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO replies (session_id, target, thread, nonce, created_at) VALUES ($1, $2, $3, $4, $5)`,
		c.SessionID, string(encoded), thread, rand.Text(), now.UnixMilli())
	return session.Result{}, err
}

// capped names the thread for counting. A whole Slack channel, which is all
// that a slash command has, is not one.
func capped(source string, t origin.Thread) sql.NullString {
	name := source + " " + t.String()
	if t.Pull {
		name += " pull" // GitLab numbers issues and merge requests separately
	}
	return sql.NullString{String: name, Valid: t.Exists() && (t.Channel == "" || t.Timestamp != "")}
}

func (s *Service) aim(c session.Creation, from origin.Origin) (target, error) {
	reply := c.Request.Reply
	if reply.Type == abi.ReplyPullRequest {
		if _, err := s.pushesTo(c.Request.Checkout); err != nil {
			return target{}, err
		}
	}
	if reply.Destination != "" {
		return s.aimAtDestination(reply)
	}
	if !from.Thread.Exists() {
		if reply.Type == abi.ReplyPullRequest {
			return target{}, nil
		}
		return target{}, errors.New("the delivery has no issue, pull request or channel to reply in: name a destination")
	}
	answering, err := s.options.Accounts.Answering(c.Delivery.Source)
	if err != nil {
		return target{}, err
	}
	to := target{Account: answering.Name, Thread: from.Thread}
	if reply.Type == abi.ReplyReview {
		if to.SHA = from.HeadSHA; c.Request.Checkout != nil {
			to.SHA = c.Request.Checkout.SHA
		}
		if answering.GitHub == nil || !from.Thread.Pull {
			return target{}, errors.New("the delivery is not about a GitHub pull request")
		}
		if to.SHA == "" {
			return target{}, errors.New("the delivery names no commit to pin the review to: ask for a checkout")
		}
	}
	return to, nil
}

func (s *Service) aimAtDestination(reply *abi.Reply) (target, error) {
	at := slices.IndexFunc(s.options.Destinations, func(d Destination) bool { return d.Name == reply.Destination })
	if at < 0 {
		return target{}, fmt.Errorf("there is no destination %q", reply.Destination)
	}
	switch d := s.options.Destinations[at]; {
	case d.URL != "" && reply.Type != abi.ReplyCallback:
		return target{}, fmt.Errorf("destination %q takes only a callback", d.Name)
	case d.URL == "" && reply.Type == abi.ReplyCallback:
		return target{}, fmt.Errorf("destination %q has no url", d.Name)
	default:
		return target{Account: d.Account, Thread: d.thread()}, nil
	}
}

// pushesTo returns the account that opens pull requests in a checkout's repository.
func (s *Service) pushesTo(c *abi.Checkout) (*account.GitHub, error) {
	at := slices.IndexFunc(s.options.Repositories, func(r checkout.Repository) bool { return r.Name == c.Repository })
	if at >= 0 {
		if owner := s.options.Accounts.Named(s.options.Repositories[at].Account); owner != nil && owner.GitHub != nil {
			return owner.GitHub, nil
		}
	}
	return nil, fmt.Errorf("repository %q names no GitHub account in the config", c.Repository)
}
