package session

import (
	"context"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// change is one transaction on sessions. Before it commits, whatever it made
// able to run is given its turn and a slot, so nothing waits for a scheduler.
type change struct {
	*Service
	ctx context.Context
	tx  *store.Tx
	// at is the one time of everything in the transaction.
	at time.Time
	// touched has the lanes whose turn may have to move.
	touched map[string]bool
	counts  map[api.SessionStatus]int64
	hour    api.SessionHour
}

func (s *Service) change(ctx context.Context, fn func(*change) error) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(ctx, Topic); err != nil {
			return fmt.Errorf("lock the sessions: %w", err)
		}
		ctx := ctx
		if !s.db.Postgres() {
			// SQLite never waits here, and watching ctx costs each query two goroutines.
			ctx = context.WithoutCancel(ctx)
		}
		c := &change{
			Service: s, ctx: ctx, tx: tx, at: s.now().UTC().Truncate(time.Millisecond),
			touched: map[string]bool{}, counts: map[api.SessionStatus]int64{},
		}
		if err := fn(c); err != nil {
			return err
		}
		if err := c.schedule(); err != nil {
			return fmt.Errorf("schedule sessions: %w", err)
		}
		if err := c.writeTotals(); err != nil {
			return fmt.Errorf("count sessions: %w", err)
		}
		return nil
	})
}

// modify applies fn to one session, and returns the session as it was committed.
func (s *Service) modify(ctx context.Context, id string, fn func(*change, *record) error) (session api.Session, err error) {
	err = s.change(ctx, func(c *change) error {
		r, err := find(ctx, c.tx, id)
		if err == nil {
			err = fn(c, r)
		}
		if err == nil {
			err = c.schedule()
		}
		if err == nil {
			session, err = Get(ctx, c.tx, id)
		}
		return err
	})
	return session, err
}

func (c *change) exec(query string, args ...any) error {
	_, err := c.tx.ExecContext(c.ctx, query, args...)
	return err
}

// save writes a session, and all that follows from a new status.
func (c *change) save(r *record) error {
	if err := r.update(c.ctx, c.tx); err != nil {
		return fmt.Errorf("update session %s: %w", r.ID, err)
	}
	c.announce(r)
	if r.Status == r.stored {
		return nil
	}
	c.counts[r.stored]--
	c.counts[r.Status]++
	r.stored = r.Status
	c.touch(r)
	if err := c.appendEvent(r.seq, api.SessionEvent{At: c.at, Type: api.SessionEventStatus, Text: string(r.Status), Detail: r.Reason}); err != nil {
		return err
	}
	if c.hooks.Changed != nil && r.Reply != nil && (r.Status == api.SessionRunning || r.Status.Finished()) {
		return c.hooks.Changed(c.ctx, c.tx, r.view())
	}
	return nil
}

func (c *change) announce(r *record) {
	c.tx.Notify(Topic)
	c.tx.Notify(topicOf(r.ID))
	if r.dueAt.After(c.at) && !r.Inbox || !r.LeaseExpiresAt.IsZero() {
		c.tx.Notify(alarmTopic)
	}
}

func (c *change) touch(r *record) {
	if r.lane != nil {
		c.touched[string(r.lane)] = true
	}
}

// become sets a status, and gives up the turn, the slot and the lease.
func (r *record) become(status api.SessionStatus, reason string) {
	r.Status, r.Reason = status, reason
	r.dueAt, r.slotAt, r.LeaseExpiresAt, r.FinishedAt = time.Time{}, time.Time{}, time.Time{}, time.Time{}
	r.owner, r.stopping = "", false
}

const needsApproval = "waiting for approval"

// enqueue puts a session in line, or holds it if it still needs approval.
func (c *change) enqueue(r *record) error {
	if r.gate == gateApproval {
		return c.hold(r, needsApproval)
	}
	r.become(api.SessionQueued, "")
	if r.lane == nil {
		r.dueAt = r.earliest
	}
	c.touch(r)
	return c.save(r)
}

func (c *change) hold(r *record, reason string) error {
	r.become(api.SessionHeld, reason)
	return c.save(r)
}

// finish ends a session. One that was asked to stop is cancelled however its
// agent ended, so that superseded work is never reported as a result.
func (c *change) finish(r *record, status api.SessionStatus, reason string) error {
	if r.stopping {
		status, reason = api.SessionCancelled, r.Reason
	}
	r.become(status, reason)
	r.FinishedAt = c.at
	if r.gate == gateWaived {
		r.gate = gateOpen
	}
	switch status {
	case api.SessionSucceeded:
		c.hour.Succeeded++
	case api.SessionFailed, api.SessionInterrupted:
		c.hour.Failed++
	}
	return c.save(r)
}

// cancel ends an unfinished session. One with a running agent keeps its status
// and its slot until its node reports that the last process is gone.
func (c *change) cancel(r *record, reason string) error {
	if r.Status != api.SessionRunning || r.Inbox {
		return c.finish(r, api.SessionCancelled, reason)
	}
	if !r.stopping {
		r.stopping, r.Reason = true, reason
	}
	return c.save(r)
}
