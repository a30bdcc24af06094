package dispatch

import (
	"context"
	"sync"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
)

// queueLimit bounds the calls that wait in a lane's memory. The first always fits.
type queueLimit struct{ calls, bytes int }

var (
	limitWithJournal = queueLimit{calls: 512, bytes: 16 << 20}
	// Without a journal to overflow into, the queue is the whole backlog.
	limitWithoutJournal = queueLimit{calls: 4096, bytes: 64 << 20}
)

// ending is why a lane stopped.
type ending int

const (
	notEnded ending = iota
	paused
	disposed
)

// lane runs one rule's calls. Those in the journal are older than those in its
// queue and go first, which keeps them in order.
type lane struct {
	runtime *Runtime
	id      string
	ctx     context.Context
	cancel  context.CancelFunc
	stopped sync.Once
	working sync.WaitGroup
	stats   stats
	logs    logRing
	// hidden is guarded by the runtime's lock.
	hidden bool

	mu      sync.Mutex
	program *program
	ending  ending
	workers int
	queue   []call
	bytes   int
	// claimed are calls in the journal that this lane owns and has not begun.
	claimed []journal.Call
	// backlogged is set while the journal may hold more calls to claim.
	backlogged bool
}

func newLane(r *Runtime, p *program) *lane {
	ctx, cancel := context.WithCancel(context.Background())
	return &lane{runtime: r, id: p.ID, ctx: ctx, cancel: cancel, program: p}
}

func (l *lane) full(f *flight) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.exceeds(limitWithoutJournal, f)
}

func (l *lane) exceeds(limit queueLimit, f *flight) bool {
	return len(l.queue) >= limit.calls || len(l.queue) > 0 && l.bytes+len(f.Event.Payload) > limit.bytes
}

// enqueue never blocks for long.
func (l *lane) enqueue(c call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ending != notEnded {
		l.abandon(c)
		return
	}
	if c.ID != 0 && l.exceeds(limitWithJournal, c.flight) {
		l.spillLocked()
	}
	l.queue, l.bytes = append(l.queue, c), l.bytes+len(c.Event.Payload)
	l.hire()
}

// spill moves the queue to the journal, as far as it came from there.
func (l *lane) spill() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spillLocked()
}

func (l *lane) spillLocked() {
	queue := l.queue
	l.queue, l.bytes = nil, 0
	for _, c := range queue {
		if c.ID == 0 {
			l.queue, l.bytes = append(l.queue, c), l.bytes+len(c.Event.Payload)
			continue
		}
		c.postpone(l.id)
		l.backlogged = true
	}
}

// checkJournal has the lane look for calls to claim.
func (l *lane) checkJournal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backlogged = true
	l.hire()
}

func (l *lane) hire() {
	if l.ending == notEnded && l.workers < max(l.program.Parallel, 1) {
		l.workers++
		l.working.Go(l.work)
	}
}

// abandon ends a call that a stopped lane will not make. The caller holds the
// lock, or has seen the lane's context end.
func (l *lane) abandon(c call) {
	if l.ending == disposed {
		c.settle(removal(l.id, c.version))
	} else {
		c.postpone(l.id)
	}
}

func removal(ruleID string, version int) api.Outcome {
	return api.Outcome{RuleID: ruleID, Version: version, Status: api.OutcomeRemoved, Reason: "the rule was removed before it answered"}
}

func (l *lane) stop(why ending) {
	l.stopped.Do(func() {
		r := l.runtime
		r.mu.Lock()
		// Hiding it from a delivery that is already on its way would acknowledge
		// that delivery with no call pending for this rule.
		l.hidden = why == disposed || !r.closing.Load()
		r.routing.Store(nil)
		r.mu.Unlock()

		l.mu.Lock()
		l.ending = why
		l.mu.Unlock()
		l.cancel()
		l.working.Wait()

		l.mu.Lock()
		for _, c := range l.queue {
			l.abandon(c)
		}
		for _, c := range l.claimed {
			r.Journal.Defer(c)
		}
		l.queue, l.claimed = nil, nil
		l.mu.Unlock()
		if why == disposed {
			r.discardBacklog(l.id)
		}

		r.mu.Lock()
		defer r.mu.Unlock()
		if l.hidden {
			delete(r.lanes, l.id)
		}
	})
}
