package session

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

func (c *change) appendEvent(seq int64, e api.SessionEvent) error {
	err := c.exec(`INSERT INTO session_events (session_seq, id, at, type, text, detail)
		VALUES ($1, (SELECT COALESCE(MAX(id), 0) + 1 FROM session_events WHERE session_seq = $1), $2, $3, $4, $5)`,
		seq, millis(e.At), e.Type, text.Storable(e.Text), text.Storable(e.Detail))
	return step("add to the session's log", err)
}

// runLog stores an agent's events in the background, as many in one
// transaction as came during the last. The runner bounds their total.
type runLog struct {
	events chan *api.SessionEvent
	closed chan struct{}
	now    func() time.Time
}

// logCapacity holds all the events of a run, so that an outage of the database
// never keeps the runner from stopping an agent.
const logCapacity = 1 << 14

func (s *Service) openLog(ctx context.Context, r *record) *runLog {
	l := &runLog{events: make(chan *api.SessionEvent, logCapacity), closed: make(chan struct{}), now: s.now}
	go func() {
		defer close(l.closed)
		for event := range l.events {
			batch := []api.SessionEvent{*event}
			for len(l.events) > 0 && len(batch) < batchSize {
				batch = append(batch, *<-l.events)
			}
			if err := s.insist(ctx, func(c *change) error { return c.appendRunEvents(r, batch) }); err != nil {
				s.log.Warn("the rest of a session's log is lost", "session", r.ID, "error", err)
				return
			}
		}
	}()
	return l
}

func (l *runLog) add(e agent.Event) {
	select {
	case l.events <- &api.SessionEvent{At: l.now(), Type: e.Type, Text: e.Text, Detail: e.Detail}:
	case <-l.closed:
	}
}

// close returns once every event is stored.
func (l *runLog) close() {
	close(l.events)
	<-l.closed
}

// appendRunEvents drops the events of a run that the session has moved on from.
func (c *change) appendRunEvents(r *record, events []api.SessionEvent) error {
	owner, err := store.One(c.ctx, c.tx, store.Value[string], `SELECT COALESCE(MAX(owner), '') FROM sessions WHERE seq = $1`, r.seq)
	if err != nil || owner != r.owner {
		return err
	}
	for _, e := range events {
		if err := c.appendEvent(r.seq, e); err != nil {
			return err
		}
	}
	c.tx.Notify(topicOf(r.ID))
	return nil
}

// Logs emits a session's events. With Follow it returns once the session has
// finished and its last event is out.
func (s *Service) Logs(ctx context.Context, in api.SessionLogsInput, emit func(api.SessionEvent) error) error {
	var after int64
	if in.After != "" {
		var err error
		if after, err = strconv.ParseInt(in.After, 10, 64); err != nil {
			return api.ErrInvalid.With("%.100q is not the id of an event in this log", in.After)
		}
	}
	changed, stop := s.Watch(in.ID)
	defer stop()
	for {
		// The status is read first: every event up to it is then visible.
		r, err := find(ctx, s.db.Read(), in.ID)
		if err != nil {
			return err
		}
		events, err := store.All(ctx, s.db.Read(), scanEvent, `SELECT id, at, type, text, detail FROM session_events
			WHERE session_seq = $1 AND id > $2 ORDER BY id LIMIT $3`, r.seq, after, batchSize)
		if err != nil {
			return fmt.Errorf("read the session's log: %w", err)
		}
		for _, e := range events {
			if err := emit(e); err != nil {
				return err
			}
			after = e.ID
		}
		if len(events) == batchSize {
			continue
		}
		if !in.Follow || r.Status.Finished() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func scanEvent(row store.Row) (e api.SessionEvent, err error) {
	err = row.Scan(&e.ID, timeColumn{&e.At}, &e.Type, &e.Text, &e.Detail)
	return e, err
}
