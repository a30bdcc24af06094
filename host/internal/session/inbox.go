package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	defaultLease   = 15 * time.Minute
	maxLease       = 24 * time.Hour
	maxClaimWait   = time.Minute
	maxResultBytes = 1 << 20
	// claimRecheck is how soon a waiting claim notices that a debounce has ended.
	claimRecheck = time.Second
)

func leaseLength(asked api.Duration) (time.Duration, error) {
	length := cmp.Or(time.Duration(asked), defaultLease)
	if length > maxLease {
		return 0, api.ErrInvalid.With("a lease may last at most 24h, got %s", asked)
	}
	return length, nil
}

// Claim takes one inbox session, which counts as a start.
func (s *Service) Claim(ctx context.Context, in api.SessionClaimInput) (api.SessionClaim, error) {
	length, err := leaseLength(in.For)
	if err != nil {
		return api.SessionClaim{}, err
	}
	var r *record
	err = s.change(ctx, func(c *change) (err error) {
		if r, err = find(ctx, c.tx, in.ID); err != nil {
			return err
		}
		if err := c.checkClaimable(r); err != nil {
			return err
		}
		return c.claim(r, length)
	})
	if err != nil {
		return api.SessionClaim{}, err
	}
	if r.Status == api.SessionHeld {
		return api.SessionClaim{}, wrongStatus(r, "claimed")
	}
	return s.handOut(ctx, r, length)
}

func (c *change) checkClaimable(r *record) error {
	switch {
	case !r.Inbox:
		return api.ErrConflict.With("session %s is run by the host's agent preset %q, not claimed", r.ID, r.AgentPreset)
	case r.Status != api.SessionQueued:
		return wrongStatus(r, "claimed")
	case r.dueAt.IsZero():
		return api.ErrConflict.With("session %s waits for another session with the key %q", r.ID, r.Concurrency.Key)
	case r.dueAt.After(c.at):
		return api.ErrConflict.With("session %s has %s of its debounce or cooldown left", r.ID, r.dueAt.Sub(c.at))
	}
	free, err := store.One(c.ctx, c.tx, store.Value[bool], `SELECT `+directoryIsFree+` FROM sessions WHERE seq = $1`, r.seq)
	if err == nil && !free {
		return api.ErrConflict.With("another session is writing in %s", r.WorkspacePath)
	}
	return err
}

func (c *change) claim(r *record, length time.Duration) error {
	if r.Checkout != nil {
		length += c.limits().Timeout // Until [Service.handOut] has the copy ready.
	}
	return c.start(r, "lease-"+strings.ToLower(rand.Text()), length)
}

// ClaimNext takes the inbox session that has been ready for longest. Those that
// a budget forbids are held on the way.
func (s *Service) ClaimNext(ctx context.Context, in api.SessionClaimNextInput) (api.SessionClaim, error) {
	length, err := leaseLength(in.For)
	if err != nil {
		return api.SessionClaim{}, err
	}
	if time.Duration(in.Wait) > maxClaimWait {
		return api.SessionClaim{}, api.ErrInvalid.With("wait may be at most 1m, got %s", in.Wait)
	}
	changed, stop := s.db.Watch(Topic)
	defer stop()
	deadline, call := time.After(time.Duration(in.Wait)), operation.Current(ctx)
	for {
		r, err := s.claimReady(ctx, in, length)
		if err != nil {
			return api.SessionClaim{}, err
		}
		if r != nil {
			return s.handOut(ctx, r, length)
		}
		select {
		case <-changed:
			continue
		case <-time.After(claimRecheck):
			continue
		case <-deadline:
		case <-call.Draining:
		case <-ctx.Done():
		}
		call.Unchanged = true
		return api.SessionClaim{}, ctx.Err()
	}
}

// claimReady returns nil if no session is ready.
func (s *Service) claimReady(ctx context.Context, in api.SessionClaimNextInput, length time.Duration) (r *record, err error) {
	ready := func(q store.Querier, now time.Time) (*record, error) {
		return first(ctx, q, nextReady, true, millis(now), text.Storable(in.Rule), text.Storable(in.AgentPreset))
	}
	// Idle workers only read, and so take no lock.
	r, err = ready(s.db.Read(), s.now())
	for err == nil && r != nil && r.Status != api.SessionRunning {
		err = s.change(ctx, func(c *change) (err error) {
			for range batchSize {
				if r, err = ready(c.tx, c.at); err != nil || r == nil {
					return err
				}
				if err := c.claim(r, length); err != nil || r.Status == api.SessionRunning {
					return err
				}
			}
			return nil
		})
	}
	return r, err
}

// handOut gives a claimed session to its claimant once its workspace is ready.
func (s *Service) handOut(ctx context.Context, r *record, length time.Duration) (api.SessionClaim, error) {
	if r.Checkout == nil {
		return api.SessionClaim{Lease: r.owner, Session: new(r.view())}, nil
	}
	preparing, cancel := context.WithTimeout(ctx, s.limits().Timeout)
	defer cancel()
	failure := s.prepareWorkspace(preparing, r)
	session, err := s.modifyClaimed(context.WithoutCancel(ctx), r.ID, r.owner, func(c *change, r *record) error {
		switch {
		case ctx.Err() != nil:
			return c.returnToInbox(r)
		case failure != nil:
			return c.conclude(r, outcome{status: api.SessionFailed, reason: failure.Error()})
		}
		return c.extendLease(r, length)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return api.SessionClaim{}, err
	}
	if failure != nil {
		return api.SessionClaim{}, wrongStatus(&record{Session: session}, "claimed")
	}
	return api.SessionClaim{Lease: r.owner, Session: &session}, nil
}

func (c *change) returnToInbox(r *record) error {
	r.Node = ""
	return c.enqueue(r)
}

func (c *change) extendLease(r *record, length time.Duration) error {
	r.LeaseExpiresAt = c.at.Add(length)
	return c.save(r)
}

// Renew makes a lease last from now.
func (s *Service) Renew(ctx context.Context, in api.SessionRenewInput) (api.Session, error) {
	length, err := leaseLength(in.For)
	if err != nil {
		return api.Session{}, err
	}
	operation.Current(ctx).Unchanged = true // Renewals would drown the audit log.
	return s.modifyClaimed(ctx, in.ID, in.Lease, func(c *change, r *record) error { return c.extendLease(r, length) })
}

// Complete ends a claimed session.
func (s *Service) Complete(ctx context.Context, in api.SessionCompleteInput) (api.Session, error) {
	if len(in.Result) > maxResultBytes {
		return api.Session{}, api.ErrTooLarge.With("the result has %d bytes; the limit is %d", len(in.Result), maxResultBytes)
	}
	claimed, err := find(ctx, s.db.Read(), in.ID)
	if err == nil {
		err = checkLease(claimed, in.Lease)
	}
	if err != nil {
		return api.Session{}, err
	}
	o := outcome{status: api.SessionSucceeded, diff: s.captureDiff(ctx, claimed)}
	o.Text, o.Usage.TotalTokens = text.Printable(in.Result), in.Tokens
	if in.Error != "" {
		o.status, o.reason = api.SessionFailed, in.Error
	}
	return s.modifyClaimed(ctx, in.ID, in.Lease, func(c *change, r *record) error {
		if o.Text != "" {
			if err := c.appendEvent(r.seq, api.SessionEvent{At: c.at, Type: agent.EventMessage, Text: o.Text}); err != nil {
				return err
			}
		}
		return c.conclude(r, o)
	})
}

func (s *Service) modifyClaimed(ctx context.Context, id, lease string, fn func(*change, *record) error) (api.Session, error) {
	return s.modify(ctx, id, func(c *change, r *record) error {
		if err := checkLease(r, lease); err != nil {
			return err
		}
		return fn(c, r)
	})
}

func checkLease(r *record, lease string) error {
	if r.Inbox && r.Status == api.SessionRunning && r.owner == lease {
		return nil
	}
	return api.ErrConflict.With("this lease does not hold session %s, which is %s", r.ID, r.standing()).
		Suggest("Stop working on the session. If it is queued, it can be claimed again.")
}
