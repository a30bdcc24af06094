package session

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// arrival is when a delivery was first received, which a retry does not change.
type arrival struct{ at, receipt int64 }

func (a arrival) compare(b arrival) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.receipt, b.receipt))
}

// lane is what is remembered of the sessions of one rule that share a
// concurrency key. One of them at a time has the turn.
type lane struct {
	// newest is the delivery first received last, and newestID its session.
	newest   arrival
	newestID string
	// createdAt and startedAt are the last times that any session did so.
	createdAt, startedAt time.Time
}

const (
	unfinishedInLane = `WHERE lane = $1 AND finished_at IS NULL ORDER BY received_at, first_receipt, seq`
	turnInLane       = `WHERE lane = $1 AND COALESCE(due_at, slot_at) IS NOT NULL`
)

// readLane returns nil if the session has no key, or is the first with it.
func (c *change) readLane(r *record) (*lane, error) {
	if r.lane == nil {
		return nil, nil
	}
	var l lane
	err := c.tx.QueryRowContext(c.ctx, `SELECT newest_id, newest_at, newest_receipt, created_at, started_at
		FROM session_lanes WHERE lane = $1`, r.lane).
		Scan(&l.newestID, &l.newest.at, &l.newest.receipt, timeColumn{&l.createdAt}, timeColumn{&l.startedAt})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &l, err
}

// skip applies the mode skip to a session that is not inserted yet.
func (c *change) skip(r *record, l *lane) (Result, error) {
	if l == nil || r.Concurrency.Mode != abi.ModeSkip {
		return Result{}, nil
	}
	key := r.Concurrency.Key
	busy, err := first(c.ctx, c.tx, unfinishedInLane+` LIMIT 1`, r.lane)
	if err != nil {
		return Result{}, err
	}
	if busy != nil {
		return Result{Skipped, busy.ID, fmt.Sprintf("key %q has a session that is %s", key, busy.Status)}, nil
	}
	// An operator who forces a replay has decided against the cooldown.
	if end := later(l.createdAt, l.startedAt).Add(duration(r.Concurrency.Cooldown)); end.After(c.at) && r.Generation == 0 {
		return Result{Skipped, l.newestID, fmt.Sprintf("key %q is cooling down until %s", key, end.Format(time.RFC3339))}, nil
	}
	return Result{}, nil
}

// join adds an inserted session to its lane, which was l before.
func (c *change) join(r *record, l *lane) error {
	if r.lane == nil {
		return nil
	}
	newest, newestID := r.arrival, r.ID
	if l != nil {
		c.touch(r)
		if l.newest.compare(r.arrival) > 0 {
			newest, newestID = l.newest, l.newestID
		}
		if r.Concurrency.Mode == abi.ModeSupersede {
			if err := c.supersede(r, newestID); err != nil {
				return err
			}
		}
	}
	return c.exec(`INSERT INTO session_lanes (lane, newest_id, newest_at, newest_receipt, created_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (lane) DO UPDATE SET newest_id = excluded.newest_id, newest_at = excluded.newest_at,
			newest_receipt = excluded.newest_receipt, created_at = excluded.created_at`,
		r.lane, newestID, newest.at, newest.receipt, millis(c.at))
}

// supersede lets the newest session cancel the others. An older delivery that
// comes late cancels nothing, and runs only if an operator forced its replay.
func (c *change) supersede(r *record, newestID string) error {
	giveWay := func(loser *record) error {
		loser.SupersededBy = newestID
		return c.cancel(loser, "superseded by "+newestID)
	}
	if newestID != r.ID {
		if r.Generation > 0 {
			return nil
		}
		return giveWay(r)
	}
	others, err := store.All(c.ctx, c.tx, scanRecord, selectRecords+`WHERE lane = $1 AND finished_at IS NULL AND seq <> $2`, r.lane, r.seq)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.stopping || r.Generation > 0 && other.arrival == r.arrival {
			continue
		}
		if err := giveWay(other); err != nil {
			return err
		}
	}
	return nil
}

// moveTurn gives a lane's turn to its oldest unfinished session, unless another
// already has a slot. A held session keeps the later ones waiting.
func (c *change) moveTurn(key []byte) error {
	holder, err := first(c.ctx, c.tx, turnInLane, key)
	if err != nil || holder != nil && !holder.slotAt.IsZero() {
		return err
	}
	head, err := first(c.ctx, c.tx, unfinishedInLane+` LIMIT 1`, key)
	if err != nil || head == nil || holder != nil && holder.ID == head.ID {
		return err
	}
	if holder != nil {
		holder.dueAt = time.Time{}
		if err := c.save(holder); err != nil {
			return err
		}
	}
	if head.Status != api.SessionQueued {
		return nil
	}
	head.dueAt = head.earliest
	if cooldown := duration(head.Concurrency.Cooldown); cooldown > 0 && head.Run == 0 && head.Generation == 0 {
		l, err := c.readLane(head)
		if err != nil {
			return err
		}
		if l != nil {
			head.dueAt = later(head.dueAt, l.startedAt.Add(cooldown))
		}
	}
	return c.save(head)
}
