package journal

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// A group above crowd shows that senders wait for each other. Nothing is then
// spent on a shorter tail: the next group does not overlap it, and no commit is paced.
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
	packs    []*pack
	err      error
	done     chan struct{}
}

// entrance stores groups in order, while the next one gathers.
type entrance struct {
	// A group is stored while it holds one of these, which number from 0.
	slots chan int

	mu        sync.Mutex
	gathering *group
	// crowdDone is closed once the latest crowd is stored.
	crowdDone <-chan struct{}

	// turn guards what follows.
	turn sync.Mutex
	// intake is nil if a delivery is acknowledged only from the database.
	intake *intake
	// unsynced holds the groups in the intake that wait for a sync, oldest first.
	unsynced []*group
	// rulesetsStored holds when each ruleset's used_at was last refreshed.
	rulesetsStored map[int64]time.Time
}

func (e *entrance) open(slots int) {
	e.slots = make(chan int, slots)
	for slot := range slots {
		e.slots <- slot
	}
}

// halt returns once no group is being stored, and lets none start until resume.
func (e *entrance) halt() (resume func()) {
	for range cap(e.slots) {
		<-e.slots
	}
	return func() {
		for slot := range cap(e.slots) {
			e.slots <- slot
		}
	}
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
	g, crowdDone := e.gathering, e.crowdDone
	g.arrivals = append(g.arrivals, a)
	e.mu.Unlock()

	if leads {
		slot := <-e.slots
		if crowdDone != nil {
			<-crowdDone
		}
		runtime.Gosched() // requests that are ready to run join the group
		e.mu.Lock()
		if e.gathering = nil; len(g.arrivals) > crowd {
			e.crowdDone = g.done
		}
		e.mu.Unlock()
		j.store(g, slot)
		e.slots <- slot
	}
	<-g.done
	return g.err
}

func (j *Journal) store(g *group, slot int) {
	e := &j.entrance
	g.packs = newPacks(g.arrivals, j.node)
	e.turn.Lock()
	defer e.turn.Unlock()
	if err := j.write(g); err != nil || e.intake == nil {
		g.end(err)
		return
	}
	e.unsynced = append(e.unsynced, g)
	file := e.intake.current
	if file.size >= intakeFileSize {
		// The next write may go to the other file, and its sync would not cover this one.
		j.synced(g, file.sync(slot))
		if e.intake.otherIsFree(j.committed.Load()) {
			j.signal() // so that this file is free again before the other fills
		} else {
			j.urge()
		}
		return
	}
	e.turn.Unlock()
	err := file.sync(slot)
	e.turn.Lock()
	j.synced(g, err)
}

// write commits a group, or puts it in the intake without a sync.
func (j *Journal) write(g *group) error {
	for _, a := range g.arrivals {
		if err := j.storeRuleset(a.Ruleset); err != nil {
			return err
		}
	}
	now := time.Now().UnixMilli()
	for _, p := range g.packs {
		p.StoredAt = now
	}
	in := j.entrance.intake
	if in == nil {
		return j.await(func(b *batch) { b.packs = append(b.packs, g.packs...) })
	}
	// While the database takes no writes, no rule could settle either.
	if err := j.Healthy(); err != nil {
		return err
	}
	if in.full(j.committed.Load()) {
		if err := j.Flush(); err != nil {
			return err
		}
	}
	return in.append(g.packs, j.committed.Load())
}

// synced takes the result of a sync that began after g was written. Success
// covers g and the groups before it, and leaves their packs for a later commit.
// A failure may concern any group that still waits.
func (j *Journal) synced(g *group, err error) {
	e := &j.entrance
	count := slices.Index(e.unsynced, g) + 1
	if err != nil && len(e.unsynced) > 0 {
		count = len(e.unsynced)
		e.intake.retract(e.unsynced[0].packs[0])
	}
	for _, ended := range e.unsynced[:count] {
		if err == nil {
			j.later(bulkLinger, func(b *batch) { b.packs = append(b.packs, ended.packs...) })
			j.db.Notify(Topic)
		}
		ended.end(err)
	}
	e.unsynced = slices.Delete(e.unsynced, 0, count)
}

func (g *group) end(err error) {
	defer close(g.done)
	if g.err = err; err != nil {
		return
	}
	for i, a := range g.arrivals {
		if a.ID = g.packs[0].first + int64(i); a.stored != nil {
			a.stored()
		}
	}
}
