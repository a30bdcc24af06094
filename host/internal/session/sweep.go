package session

import (
	"context"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	sweepInterval = 3 * time.Second
	// pickupLimit is how long a session may keep a slot without starting.
	pickupLimit = 15 * time.Second

	// alarmTopic is notified when something will be due later.
	alarmTopic = "sessions.alarm"
	// backlogTopic is notified when a transaction left work for the next.
	backlogTopic = "sessions.backlog"
)

// Run does what only the passing of time brings about, until ctx ends: it ends
// debounces and leases, and settles the sessions of nodes that died.
func (s *Service) Run(ctx context.Context) error {
	alarms, stopAlarms := s.db.Watch(alarmTopic)
	defer stopAlarms()
	backlog, stopBacklog := s.db.Watch(backlogTopic)
	defer stopBacklog()
	for {
		swept := s.now()
		if err := s.change(ctx, (*change).sweep); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot sweep the sessions", "error", err)
		}
		for waiting := true; waiting; {
			select {
			case <-alarms:
			case <-backlog:
				waiting = false
			case <-time.After(s.nextAlarm(ctx, swept).Sub(s.now())):
				waiting = false
			case <-ctx.Done():
				return nil
			}
		}
		if s.now().Sub(swept) >= sweepInterval {
			s.db.AwaitLull() // nothing is known to be due
		}
	}
}

// nextAlarm is the first time after a sweep at which another has work to do.
func (s *Service) nextAlarm(ctx context.Context, swept time.Time) time.Time {
	next := swept.Add(sweepInterval)
	// If this read fails, the next sweep reports the cause.
	_ = s.db.Read().QueryRowContext(ctx, withPaths+`SELECT MIN(at) FROM (
		SELECT (SELECT MIN(due_at) FROM sessions WHERE inbox = $1 AND contested_path = path AND due_at > $2) AS at FROM paths
		UNION ALL SELECT MIN(lease_until) FROM sessions WHERE slot_at IS NOT NULL AND lease_until > $2
		) alarms WHERE at < $3`, false, millis(swept), millis(next)).Scan(timeColumn{&next})
	return next
}

// sweep frees every slot whose holder is gone.
func (c *change) sweep() error {
	ids, err := store.All(c.ctx, c.tx, store.Value[string], `SELECT id FROM sessions
		WHERE slot_at IS NOT NULL AND (lease_until IS NULL OR lease_until <= $1) ORDER BY slot_at`, millis(c.at))
	if err != nil {
		return err
	}
	for _, id := range ids {
		r, err := find(c.ctx, c.tx, id)
		if err == nil {
			err = c.freeIfAbandoned(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *change) freeIfAbandoned(r *record) error {
	switch {
	case r.Inbox:
		return c.returnToInbox(r)
	case r.Status == api.SessionQueued:
		if c.at.Sub(r.slotAt) < pickupLimit {
			return nil
		}
		r.dueAt, r.slotAt = r.earliest, time.Time{}
		return c.save(r)
	}
	if alive, err := c.ownerIsAlive(r.owner); alive || err != nil {
		return err
	}
	c.log.Warn("session interrupted", "session", r.ID, "node", r.Node)
	return c.finish(r, api.SessionInterrupted, "the host stopped while the agent was running")
}

func (c *change) ownerIsAlive(owner string) (bool, error) {
	process, _, _ := strings.Cut(owner, "/")
	if process == c.node.ID() {
		_, working := c.working.Load(owner)
		return working, nil
	}
	return store.One(c.ctx, c.tx, store.Value[bool], `SELECT EXISTS (SELECT 1 FROM nodes WHERE id = $1)`, process)
}
