package dispatch

import (
	"maps"
	"slices"
	"unique"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
)

// cacheBudget bounds the null caches of all rules together.
const cacheBudget = 64 << 20

// routing is the registered rules at one moment. It never changes.
type routing struct {
	byKind map[string]route
	byID   map[string]target
}

// route is the rules that one delivery is offered to.
type route struct {
	ruleset *journal.Ruleset
	targets []target
	// nulls, if set, takes all the targets for one rule, which answers null if they all do.
	nulls *nullCache
}

type target struct {
	lane    *lane
	program *program
}

var (
	noRules   = journal.NewRuleset(nil)
	eventName = unique.Make("/event/name")
)

func newRoute(targets []target) route {
	members := make([]journal.Member, len(targets))
	for i, t := range targets {
		members[i] = t.program.Member
	}
	return route{ruleset: journal.NewRuleset(members), targets: targets}
}

func (r *Runtime) current() *routing {
	if current := r.routing.Load(); current != nil {
		return current
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if current := r.routing.Load(); current != nil {
		return current
	}
	current := &routing{byKind: map[string]route{}, byID: map[string]target{}}
	byKind := map[string][]target{}
	for _, id := range slices.Sorted(maps.Keys(r.lanes)) {
		// A lane's program changes only under the runtime's lock as well.
		if l := r.lanes[id]; !l.hidden {
			t := target{l, l.program}
			t.program.nulls.limit.Store(int64(min(r.CacheBytes, cacheBudget/len(r.lanes))))
			current.byID[id] = t
			byKind[t.program.Kind] = append(byKind[t.program.Kind], t)
		}
	}
	for kind, targets := range byKind {
		all := newRoute(targets)
		all.nulls = new(nullCache)
		all.nulls.limit.Store(int64(r.CacheBytes))
		current.byKind[kind] = all
	}
	r.routing.Store(current)
	return current
}

// route returns the rules of a kind or, if only is not empty, that one of them.
func (r *Runtime) route(kind, only string) (route, error) {
	current := r.current()
	if only == "" {
		if all, found := current.byKind[kind]; found {
			return all, nil
		}
		return route{ruleset: noRules}, nil
	}
	t, found := current.byID[only]
	if !found || t.program.Kind != kind {
		return route{}, api.ErrNotFound.With("no enabled rule %q of kind %s runs on this node", only, kind)
	}
	return newRoute([]target{t}), nil
}

// unsettled returns the rules that must really be called: the others filter
// the event out, or are known to answer null.
func (r route) unsettled(f *flight) (targets []target) {
	if r.nulls != nil && r.nulls.holds(&fields{doc: f.doc}) {
		for _, t := range r.targets {
			if t.program.Wants(f.Event.Name) {
				t.lane.stats.cached.Add(1)
			}
		}
		return nil
	}
	fields := fields{doc: f.doc}
	fields.lookup(eventName) // as the filters do
	for _, t := range r.targets {
		switch {
		case !t.program.Wants(f.Event.Name):
			f.report(api.Outcome{RuleID: t.program.ID, Version: t.program.Version, Status: api.OutcomeFiltered})
		case t.program.nulls.holds(&fields):
			t.lane.stats.cached.Add(1)
			f.report(api.Outcome{RuleID: t.program.ID, Version: t.program.Version, Status: api.OutcomeNoMatch})
		default:
			if targets == nil {
				targets = make([]target, 0, min(len(r.targets), 32))
			}
			targets = append(targets, t)
		}
	}
	if r.nulls != nil && targets == nil {
		fields.teach(r.nulls)
	}
	return targets
}

// CompiledIn reports whether a rule that was not uploaded holds the id.
func (r *Runtime) CompiledIn(ruleID string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lanes[ruleID]
	return l != nil && l.program.Version == 0
}

// OtherKind reports whether the rule is registered, for some other kind.
func (r *Runtime) OtherKind(ruleID, kind string) bool {
	t, registered := r.current().byID[ruleID]
	return registered && t.program.Kind != kind
}
