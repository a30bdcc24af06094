package journal

import "github.com/hookcell/hookcell/host/api"

// batch is the work of one commit.
type batch struct {
	entries []entry
	claims  []*claim
	settlements

	awaited bool
	err     error
	done    chan struct{}
}

type entry struct {
	*Receipt
	stored func()
	// packed is the compressed payload, if it gets a pack to itself.
	packed []byte
}

type claim struct {
	ruleID string
	limit  int
	calls  []Call
}

// settlements may be applied twice, since a failed commit can have succeeded.
type settlements struct {
	assigned []assignment
	outcomes []recorded
	deferred []Call
	finished []Call
}

type assignment struct {
	receipt int64
	ruleset *Ruleset
}

type recorded struct {
	receipt int64
	api.Outcome
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func (b *batch) announce() {
	for _, e := range b.entries {
		if e.stored != nil {
			e.stored()
		}
	}
}

func (s *settlements) empty() bool {
	return len(s.assigned)+len(s.outcomes)+len(s.deferred)+len(s.finished) == 0
}

func (s *settlements) add(later settlements) {
	s.assigned = append(s.assigned, later.assigned...)
	s.outcomes = append(s.outcomes, later.outcomes...)
	s.deferred = append(s.deferred, later.deferred...)
	s.finished = append(s.finished, later.finished...)
}
