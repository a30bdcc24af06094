package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
)

const (
	// sweepInterval is how long work that another node left may go unnoticed.
	sweepInterval = 250 * time.Millisecond
	// adoptionPatience is how long a page of adopted deliveries may keep the next waiting.
	adoptionPatience = 200 * time.Millisecond
)

// Run takes over the journal's unfinished deliveries until ctx ends: those of
// an earlier process, a dead node or a node that only does ingress. Start it
// once the stored rules are registered.
func (r *Runtime) Run(ctx context.Context) error {
	if r.IngressOnly {
		<-ctx.Done()
		return nil
	}
	interval := sweepInterval
	if !r.DB.Postgres() {
		interval *= 8 // no other node leaves work behind
	}
	for failing := false; ; {
		err := r.sweepJournal(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			r.Logger.Warn("cannot look for unfinished deliveries, and will try again", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return nil
		case <-r.sweep:
		case <-time.After(interval):
		}
	}
}

func (r *Runtime) sweepSoon() {
	select {
	case r.sweep <- struct{}{}:
	default:
	}
}

func (r *Runtime) sweepJournal(ctx context.Context) error {
	unclaimed, err := r.Journal.Unclaimed(ctx)
	if err != nil || r.closing.Load() {
		return err
	}
	orphans := false
	for _, oldest := range unclaimed {
		if t, registered := r.current().byID[oldest.RuleID]; registered {
			t.lane.checkJournal()
		} else if oldest.RuleID == journal.AllRules {
			orphans = true
		} else if oldest.Version != 0 {
			// A compiled-in rule may always be registered again.
			removed, err := r.Removed(ctx, oldest.RuleID)
			if err != nil {
				return err
			}
			if removed {
				r.discardBacklog(oldest.RuleID)
			}
		}
	}
	if !orphans {
		return nil
	}
	r.sweepSoon()
	return r.adopt(ctx)
}

// adopt fans out a page of deliveries that no living node is working on.
func (r *Runtime) adopt(ctx context.Context) error {
	orphans, err := r.Journal.Claim(journal.AllRules, claimSize)
	if err != nil || len(orphans) == 0 {
		return err
	}
	defer func() {
		for _, left := range orphans {
			r.Journal.Defer(left)
		}
	}()
	accounted, err := r.Journal.Accounted(ctx, orphans[0].Receipt, orphans[len(orphans)-1].Receipt)
	if err != nil {
		return err
	}
	before, reader := r.airborne.Load(), r.Journal.Reader()
	for ; len(orphans) > 0; orphans = orphans[1:] {
		f, err := r.load(ctx, reader, orphans[0])
		if err != nil {
			return err
		}
		if f != nil {
			r.fanOutAgain(f, accounted)
		}
	}
	// Going on at once would only push the lanes' queues back to disk.
	for until := time.Now().Add(adoptionPatience); r.airborne.Load() > before+claimSize/2 && time.Now().Before(until); {
		sleep(ctx, time.Millisecond)
	}
	return nil
}

func (r *Runtime) fanOutAgain(f *flight, accounted map[journal.Call]bool) {
	defer f.leave()
	f.finishes = true
	if f.Ruleset == nil {
		route, _ := r.route(f.Kind, "")
		f.Ruleset = route.ruleset
		r.Journal.Assign(f.ID, f.Ruleset)
	}
	registered := r.current().byID
	for _, member := range f.Ruleset.Members {
		if !member.Wants(f.Event.Name) || accounted[journal.Call{Receipt: f.ID, RuleID: member.ID}] {
			continue
		}
		if t, ok := registered[member.ID]; ok {
			t.lane.enqueue(f.call(member.Version))
		} else {
			f.call(member.Version).postpone(member.ID)
		}
	}
}

// load reads a claimed call's delivery. If another node finished the delivery
// and it has since expired, load ends the call and returns nil.
func (r *Runtime) load(ctx context.Context, reader *journal.Reader, claimed journal.Call) (*flight, error) {
	receipt, err := reader.Read(ctx, claimed.Receipt)
	if errors.Is(err, api.ErrNotFound) {
		r.Journal.Finish(claimed)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.parseFlight(*receipt)
}

// discardBacklog settles the calls that wait for a removed rule.
func (r *Runtime) discardBacklog(ruleID string) {
	for {
		calls, err := r.Journal.Claim(ruleID, 8*claimSize)
		if err != nil {
			r.Logger.Warn("cannot settle a removed rule's backlog", "rule", ruleID, "error", err)
		}
		if len(calls) == 0 {
			return
		}
		for _, c := range calls {
			r.Journal.Record(c.Receipt, removal(ruleID, c.Version))
			r.Journal.Finish(c)
		}
	}
}
