package session

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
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

// makeWay lets a session that is not inserted yet supersede the others of its
// lane, and gives it the turn at once if that leaves it alone.
func (c *change) makeWay(r *record, l *lane) error {
	alone := l == nil
	if !alone && r.Concurrency.Mode == abi.ModeSupersede && !l.isAfter(r) {
		left, err := c.supersede(r)
		if err != nil {
			return err
		}
		alone = left == 0 && duration(r.Concurrency.Cooldown) == 0
	}
	if !alone {
		c.touch(r)
		return nil
	}
	delete(c.touched, string(r.lane))
	if r.Status == api.SessionQueued {
		r.dueAt = r.earliest
	}
	return nil
}

func (l *lane) isAfter(r *record) bool { return l != nil && l.newest.compare(r.arrival) > 0 }

// supersede cancels the unfinished sessions of the winner's lane, and counts
// those that are left: running ones, and the original of a forced replay.
func (c *change) supersede(winner *record) (left int, err error) {
	for {
		other, err := first(c.ctx, c.tx, unfinishedInLane+` LIMIT 1 OFFSET $2`, winner.lane, left)
		if err != nil || other == nil {
			return left, err
		}
		if !other.stopping && (winner.Generation == 0 || other.arrival != winner.arrival) {
			if err := c.giveWay(other, winner.ID); err != nil {
				return left, err
			}
		}
		if !other.Status.Finished() {
			left++
		}
	}
}

func (c *change) giveWay(loser *record, winnerID string) error {
	loser.SupersededBy = winnerID
	return c.cancel(loser, "superseded by "+winnerID)
}

// join records an inserted session in its lane, which was l before. Under
// supersede, one whose delivery is not the newest runs only as a forced replay.
func (c *change) join(r *record, l *lane) error {
	if r.lane == nil {
		return nil
	}
	newest, newestID := r.arrival, r.ID
	if l.isAfter(r) {
		newest, newestID = l.newest, l.newestID
	}
	if newestID != r.ID && r.Concurrency.Mode == abi.ModeSupersede && r.Generation == 0 {
		late, err := find(c.ctx, c.tx, r.ID)
		if err == nil {
			err = c.giveWay(late, newestID)
		}
		if err != nil {
			return err
		}
	}
	return c.exec(`INSERT INTO session_lanes (lane, newest_id, newest_at, newest_receipt, created_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (lane) DO UPDATE SET newest_id = excluded.newest_id, newest_at = excluded.newest_at,
			newest_receipt = excluded.newest_receipt, created_at = excluded.created_at`,
		r.lane, newestID, newest.at, newest.receipt, millis(c.at))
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
