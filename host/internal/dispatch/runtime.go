// Package dispatch offers each delivery to the rules of its kind and turns
// their answers into sessions.
//
// Every rule has a lane: a short queue in memory and a goroutine to work it off.
// A lane that falls behind moves its queue to the journal, so it holds up
// neither acknowledgements nor other lanes.
package dispatch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Why a delivery is not accepted.
var (
	ErrClosing     = errors.New("webhook runtime is closing")
	ErrBacklogFull = errors.New("a rule's backlog is full")
)

// Options is what a runtime works with.
type Options struct {
	DB      *store.DB
	Journal *journal.Journal
	// Forget keeps deliveries out of the journal. Those that are in it still run.
	Forget bool
	// IngressOnly journals deliveries for other nodes to run.
	IngressOnly bool
	// CacheBytes bounds the null answers remembered for each rule.
	CacheBytes int
	// CreateSessions is [session.Service.Create].
	CreateSessions func(context.Context, []session.Request) ([]session.Result, error)
	// Removed reports whether an uploaded rule, which is not registered here,
	// no longer exists.
	Removed func(ctx context.Context, ruleID string) (bool, error)
	Logger  hclog.Logger
}

// Runtime runs the registered rules. It is safe for concurrent use.
type Runtime struct {
	Options
	closing atomic.Bool
	// routing is nil after a change, until the next delivery rebuilds it.
	routing atomic.Pointer[routing]
	// airborne counts the flights in memory.
	airborne atomic.Int64
	sweep    chan struct{}

	mu    sync.Mutex
	lanes map[string]*lane
}

// New returns a runtime with no rules.
func New(options Options) *Runtime {
	return &Runtime{Options: options, lanes: map[string]*lane{}, sweep: make(chan struct{}, 1)}
}

// Accept returns once the delivery is in the journal, without waiting for any
// rule. Whatever it returns, it calls release when it is done with doc.
func (r *Runtime) Accept(doc *document.Document, release func()) error {
	_, err := r.accept(r.newFlight(journal.Receipt{Delivery: doc.Delivery()}, doc, release), "")
	return err
}

// Replay accepts a stored delivery again, as a new receipt whose id it returns.
// If only is not empty, just that rule is run.
func (r *Runtime) Replay(original *journal.Receipt, only string, force bool) (int64, error) {
	f, err := r.parseFlight(journal.Receipt{Delivery: original.Delivery, ReplayOf: original.ID, Forced: force})
	if err != nil {
		return 0, err
	}
	return r.accept(f, only)
}

func (r *Runtime) accept(f *flight, only string) (int64, error) {
	defer f.leave()
	if r.closing.Load() {
		return 0, ErrClosing
	}
	if r.IngressOnly && only == "" {
		err := r.Journal.Append(&f.Receipt, nil)
		return f.ID, err
	}
	route, err := r.route(f.Kind, only)
	if err != nil {
		return 0, err
	}
	f.Ruleset = route.ruleset
	targets := route.unsettled(f)
	fanOut := func() {
		for _, t := range targets {
			t.lane.enqueue(f.call(t.program.Version))
		}
	}

	if r.Forget {
		for _, t := range targets {
			if t.lane.full(f) {
				return 0, ErrBacklogFull
			}
		}
		fanOut()
		return 0, nil
	}
	if len(targets) == 0 {
		fanOut = nil
	}
	err = r.Journal.Append(&f.Receipt, fanOut)
	f.finishes = err == nil && fanOut != nil
	return f.ID, err
}

// Drain refuses new deliveries, and waits until those in memory are settled or
// ctx ends.
func (r *Runtime) Drain(ctx context.Context) {
	r.closing.Store(true)
	for r.airborne.Load() > 0 && sleep(ctx, 5*time.Millisecond) {
	}
}

// Close pauses every rule, which leaves its journalled deliveries pending.
func (r *Runtime) Close() {
	r.mu.Lock()
	r.closing.Store(true)
	var stopping sync.WaitGroup
	for _, l := range r.lanes {
		stopping.Go(func() { l.stop(paused) })
	}
	r.mu.Unlock()
	stopping.Wait()
}

// Stats counts the work of each registered rule, by id.
func (r *Runtime) Stats() map[string]api.RuleStats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := make(map[string]api.RuleStats, len(r.lanes))
	for id, l := range r.lanes {
		stats[id] = l.describe()
	}
	return stats
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
