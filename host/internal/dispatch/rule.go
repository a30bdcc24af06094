package dispatch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// Rule is one version of a rule, ready to run.
type Rule struct {
	journal.Member
	Kind string
	// Shadow records answers and makes no session.
	Shadow bool
	Grants api.Grants
	Policy api.RulePolicy
	// Parallel is how many calls may run at once. Zero means one, which makes
	// the rule see deliveries, and create sessions, in journal order.
	Parallel int
	// Run makes one call. A [*sandbox.Failure] settles it as the rule's own
	// failure; after any other error it is made again.
	Run func(context.Context, *document.Document, *sandbox.Trace) (sandbox.Result, error)
}

func (r Rule) validate() error {
	if strings.TrimSpace(r.ID) == "" {
		return errors.New("webhook rule id must be a non-empty string")
	}
	if strings.TrimSpace(r.Kind) == "" {
		return fmt.Errorf("webhook rule %q kind must be a non-empty string", r.ID)
	}
	if r.Run == nil {
		return fmt.Errorf("webhook rule %q needs a Run function", r.ID)
	}
	return nil
}

// program is a rule with what the runtime has learnt about it.
type program struct {
	Rule
	nulls   nullCache
	running sync.WaitGroup
}

// Registration is a rule's place in the runtime.
type Registration struct{ lane *lane }

// Register starts offering deliveries to a rule, along with any that have been
// waiting for its id in the journal.
func (r *Runtime) Register(rule Rule) (*Registration, error) {
	if err := rule.validate(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing.Load() {
		return nil, ErrClosing
	}
	if r.lanes[rule.ID] != nil {
		return nil, fmt.Errorf("webhook rule %q is already registered", rule.ID)
	}
	l := newLane(r, &program{Rule: rule})
	r.lanes[rule.ID] = l
	r.routing.Store(nil)
	r.sweepSoon()
	return &Registration{l}, nil
}

// Replace gives every call that has not begun to another version of the rule,
// and returns when the old version has none left.
func (g *Registration) Replace(rule Rule) {
	l, r := g.lane, g.lane.runtime
	r.mu.Lock()
	l.mu.Lock()
	old := l.program
	l.program = &program{Rule: rule}
	l.mu.Unlock()
	r.routing.Store(nil)
	r.mu.Unlock()
	old.running.Wait()
}

// Pause hides the rule, cancels its calls and waits for them. What it has not
// settled stays in the journal for its next registration.
func (g *Registration) Pause() { g.lane.stop(paused) }

// Dispose is Pause for good: what the rule has not settled, it never will. It
// may be called more than once.
func (g *Registration) Dispose() { g.lane.stop(disposed) }

// Stats counts the rule's work since it was registered.
func (g *Registration) Stats() api.RuleStats { return g.lane.describe() }

// Logs returns the rule's latest log lines and failures, oldest first.
func (g *Registration) Logs() []api.RuleLog { return g.lane.logs.all() }
