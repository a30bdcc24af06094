package session

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// stopWait is how long a cancel waits to report that the agent is gone.
const stopWait = 10 * time.Second

// Approve releases a held session.
func (s *Service) Approve(ctx context.Context, in api.SessionRef) (api.Session, error) {
	return s.modify(ctx, in.ID, func(c *change, r *record) error {
		if r.Status != api.SessionHeld {
			return wrongStatus(r, "approved")
		}
		return c.release(r)
	})
}

// release lifts only what held the session: an approval is no licence to exceed
// a budget that the operator has not been told about.
func (c *change) release(r *record) error {
	if r.gate == gateApproval {
		r.gate = gateOpen
	} else {
		r.gate = gateWaived
	}
	return c.enqueue(r)
}

// Reject cancels a session only if it is held.
func (s *Service) Reject(ctx context.Context, in api.SessionStopInput) (api.Session, error) {
	return s.modify(ctx, in.ID, func(c *change, r *record) error {
		if r.Status != api.SessionHeld {
			return wrongStatus(r, "rejected")
		}
		return c.cancel(r, byCaller(ctx, "rejected", in.Reason))
	})
}

// Cancel ends a session, and waits a while for its agent to be gone. Cancelling
// twice is no error.
func (s *Service) Cancel(ctx context.Context, in api.SessionStopInput) (api.Session, error) {
	session, err := s.modify(ctx, in.ID, func(c *change, r *record) error {
		switch {
		case r.Status == api.SessionCancelled:
			return nil
		case r.Status.Finished():
			return wrongStatus(r, "cancelled")
		}
		return c.cancel(r, byCaller(ctx, "cancelled", in.Reason))
	})
	if err != nil || session.Status.Finished() {
		return session, err
	}
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	if stopped, err := s.Wait(ctx, in.ID); err == nil {
		return stopped, nil
	}
	return session, nil
}

// Retry runs a finished session again, with a fresh home and checkout.
func (s *Service) Retry(ctx context.Context, in api.SessionRef) (api.Session, error) {
	return s.modify(ctx, in.ID, func(c *change, r *record) error {
		if !r.Status.Finished() {
			return wrongStatus(r, "retried")
		}
		r.FollowUp, r.resume, r.Node = "", "", ""
		return c.reopen(r)
	})
}

// FollowUp continues a finished session on the node that has its home.
func (s *Service) FollowUp(ctx context.Context, in api.SessionFollowUpInput) (api.Session, error) {
	if strings.TrimSpace(in.Prompt) == "" {
		return api.Session{}, api.ErrInvalid.With("prompt must not be blank")
	}
	return s.modify(ctx, in.ID, func(c *change, r *record) error {
		const retry = "Retry the session to run it from its first prompt."
		if !r.Status.Finished() {
			return wrongStatus(r, "followed up")
		}
		if r.resume == "" {
			return api.ErrConflict.With("session %s cannot be continued: its agent kept no conversation, or retention removed it", r.ID).Suggest(retry)
		}
		alive, err := store.One(ctx, c.tx, store.Value[bool], `SELECT EXISTS (SELECT 1 FROM nodes WHERE name = $1)`, r.Node)
		if err != nil {
			return err
		}
		if !alive {
			return api.ErrConflict.With("session %s can be continued only on node %s, which is not running", r.ID, r.Node).Suggest(retry)
		}
		r.FollowUp = in.Prompt
		if err := c.appendEvent(r.seq, api.SessionEvent{At: c.at, Type: api.SessionEventPrompt, Text: text.Printable(in.Prompt)}); err != nil {
			return err
		}
		return c.reopen(r)
	})
}

func (c *change) reopen(r *record) error {
	r.Result, r.SupersededBy, r.earliest = "", "", c.at
	return c.enqueue(r)
}

// ApproveAll releases every held session that matches.
func (s *Service) ApproveAll(ctx context.Context, in api.SessionFilter) (api.SessionsChanged, error) {
	return s.modifyAll(ctx, in, (*change).release, api.SessionHeld)
}

// RejectAll cancels every held session that matches.
func (s *Service) RejectAll(ctx context.Context, in api.SessionsRejectAllInput) (api.SessionsChanged, error) {
	reason := byCaller(ctx, "rejected", in.Reason)
	return s.modifyAll(ctx, in.SessionFilter, func(c *change, r *record) error { return c.cancel(r, reason) }, api.SessionHeld)
}

// CancelAll cancels every unfinished session that matches, and does not wait for agents.
func (s *Service) CancelAll(ctx context.Context, in api.SessionsCancelAllInput) (api.SessionsChanged, error) {
	// Queued sessions go first, or what the others give up would start them.
	statuses := []api.SessionStatus{api.SessionQueued, api.SessionHeld, api.SessionRunning}
	if in.Status != "" {
		statuses = []api.SessionStatus{in.Status}
	}
	reason := byCaller(ctx, "cancelled", in.Reason)
	return s.modifyAll(ctx, in.SessionFilter, func(c *change, r *record) error { return c.cancel(r, reason) }, statuses...)
}

// modifyAll applies fn once to each matching session, status by status and in
// batches. It goes from the newest, so that it ends however fast others arrive.
func (s *Service) modifyAll(ctx context.Context, filter api.SessionFilter, fn func(*change, *record) error, statuses ...api.SessionStatus) (total api.SessionsChanged, err error) {
	for _, status := range statuses {
		before := int64(math.MaxInt64)
		for more := true; more; {
			var batch []*record
			err := s.change(ctx, func(c *change) (err error) {
				batch, err = matching(ctx, c.tx, filter, status, before, batchSize)
				for i := 0; err == nil && i < len(batch); i++ {
					err = fn(c, batch[i])
					before = batch[i].seq
				}
				return err
			})
			if err != nil {
				return total, err
			}
			total.Changed += len(batch)
			more = len(batch) == batchSize
		}
	}
	return total, nil
}

func byCaller(ctx context.Context, verb, reason string) string {
	if name := operation.Caller(ctx).Name; name != "" {
		verb += " by " + name
	}
	if reason != "" {
		verb += ": " + reason
	}
	return text.Line(verb, maxReasonBytes)
}

func wrongStatus(r *record, verb string) error {
	return api.ErrConflict.With("session %s cannot be %s: it is %s", r.ID, verb, r.standing())
}

// standing is the status with its reason.
func (r *record) standing() string {
	if r.Reason == "" {
		return string(r.Status)
	}
	return string(r.Status) + " (" + r.Reason + ")"
}
