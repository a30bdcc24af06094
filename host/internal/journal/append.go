package journal

import (
	"runtime"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/internal/nap"
)

// After a write that was shared, the next waits until groupInterval has passed, or
// its first delivery has waited for maxGathering. A sync takes as much processor
// time as two deliveries, so when it is quick, fewer and larger ones make for a
// shorter tail. A lone sender never waits.
const (
	groupInterval = 400 * time.Microsecond
	maxGathering  = 200 * time.Microsecond
)

// A group above crowd shows that senders wait for each other. Nothing is then
// slowed down for the tail's sake.
const crowd = 6

// arrival is a receipt on its way to disk.
type arrival struct {
	*Receipt
	stored func()
	// packed is the compressed payload, if it gets a pack to itself.
	packed []byte
}

// group is the arrivals that share a write. The first to join does the writing.
type group struct {
	arrivals []arrival
	err      error
	done     chan struct{}
}

// entrance stores one group at a time, while the next one gathers.
type entrance struct {
	mu        sync.Mutex
	gathering *group

	// turn is held while a group is stored, and guards what follows.
	turn      sync.Mutex
	nextWrite time.Time
	// intake is nil if a delivery is acknowledged only from the database.
	intake *intake
	// rulesetsStored holds when each ruleset's used_at was last refreshed.
	rulesetsStored map[int64]time.Time
}

// Append returns once the receipt is on disk. With no stored function it is
// done from the start, unless it has no ruleset and so waits for another node.
// Otherwise it is pending for [AllRules] and owned by this node, and stored is
// called first, in id order: it must not block.
func (j *Journal) Append(receipt *Receipt, stored func()) error {
	a := arrival{Receipt: receipt, stored: stored}
	if len(receipt.Event.Payload) > largePayload {
		// Here, it delays no other delivery.
		a.packed = compress(receipt.Event.Payload)
	}
	e := &j.entrance
	e.mu.Lock()
	leads := e.gathering == nil
	if leads {
		e.gathering = &group{done: make(chan struct{})}
	}
	g := e.gathering
	g.arrivals = append(g.arrivals, a)
	e.mu.Unlock()

	if leads {
		gathered := time.Now().Add(maxGathering)
		e.turn.Lock()
		nap.For(min(time.Until(e.nextWrite), time.Until(gathered)))
		runtime.Gosched() // requests that are ready to run join the group
		e.mu.Lock()
		e.gathering = nil
		e.mu.Unlock()
		if size := len(g.arrivals); size > 1 && size <= crowd {
			e.nextWrite = time.Now().Add(groupInterval)
		}
		g.err = j.store(g.arrivals)
		e.turn.Unlock()
		close(g.done)
	}
	<-g.done
	return g.err
}

func (j *Journal) store(arrivals []arrival) error {
	for _, a := range arrivals {
		if err := j.storeRuleset(a.Ruleset); err != nil {
			return err
		}
	}
	packs, err := newPacks(arrivals, j.node), error(nil)
	if j.entrance.intake == nil {
		err = j.await(func(b *batch) { b.packs = append(b.packs, packs...) })
	} else {
		err = j.takeIn(packs)
	}
	if err != nil {
		return err
	}
	for i, a := range arrivals {
		if a.ID = packs[0].first + int64(i); a.stored != nil {
			a.stored()
		}
	}
	return nil
}

// takeIn puts packs in the intake, and leaves them for a later commit.
func (j *Journal) takeIn(packs []*pack) error {
	// While the database takes no writes, no rule could settle either.
	if err := j.Healthy(); err != nil {
		return err
	}
	in := j.entrance.intake
	if in.full(j.committed.Load()) {
		if err := j.Flush(); err != nil {
			return err
		}
	}
	if err := in.append(packs, j.committed.Load()); err != nil {
		return err
	}
	j.later(bulkLinger, func(b *batch) { b.packs = append(b.packs, packs...) })
	if in.current.size >= intakeFileSize {
		j.signal() // so that this file is free again before the other fills
	}
	j.db.Notify(Topic)
	return nil
}
