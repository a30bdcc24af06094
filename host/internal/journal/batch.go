package journal

import (
	"slices"
	"time"

	"github.com/hookcell/hookcell/host/api"
)

// batch is the work of one commit.
type batch struct {
	packs  []*pack
	claims []*claim
	settlements

	// A batch is committed at once if it is awaited, or else after linger.
	awaited bool
	linger  time.Duration
	// urgent hurries the commit before this one.
	urgent bool
	began  time.Time
	err    error
	done   chan struct{}
}

type claim struct {
	ruleID string
	limit  int
	calls  []Call
}

// settlements may be applied twice, since a failed commit can have succeeded.
type settlements struct {
	rulesets []*Ruleset
	assigned []assignment
	outcomes []recorded
	deferred []Call
	finished []Call
}

type assignment struct{ receipt, ruleset int64 }

type recorded struct {
	receipt int64
	api.Outcome
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func (b *batch) empty() bool {
	return len(b.packs)+len(b.claims)+len(b.rulesets)+len(b.assigned)+len(b.outcomes)+len(b.deferred)+len(b.finished) == 0
}

// deliveries counts the receipts that the batch adds.
func (b *batch) deliveries() (count int) {
	for _, p := range b.packs {
		count += len(p.Entries)
	}
	return count
}

// span is how long its commit may take, and still end before the next is due.
func (b *batch) span() time.Duration { return min(time.Since(b.began), bulkLinger) * 4 / 5 }

func (b *batch) crowded() bool { return b.deliveries() > crowd*len(b.packs) }

func (s *settlements) addRuleset(r *Ruleset) {
	if !slices.Contains(s.rulesets, r) {
		s.rulesets = append(s.rulesets, r)
	}
}

func (s *settlements) add(later settlements) {
	for _, r := range later.rulesets {
		s.addRuleset(r)
	}
	s.assigned = append(s.assigned, later.assigned...)
	s.outcomes = append(s.outcomes, later.outcomes...)
	s.deferred = append(s.deferred, later.deferred...)
	s.finished = append(s.finished, later.finished...)
}
