package dispatch

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	keptLogLines    = 200
	maxLogLineBytes = 1024
)

// callTimeBounds are the upper bounds of the call time histogram.
var callTimeBounds = [...]time.Duration{
	10 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second,
}

type stats struct {
	cached atomic.Int64

	mu             sync.Mutex
	calls          int64
	total, longest time.Duration
	within         [len(callTimeBounds)]int64
	outcomes       map[api.OutcomeStatus]int64
}

func (s *stats) timeCall(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.total, s.longest = s.calls+1, s.total+took, max(s.longest, took)
	for i, bound := range callTimeBounds {
		if took <= bound {
			s.within[i]++
		}
	}
}

func (s *stats) count(status api.OutcomeStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcomes == nil {
		s.outcomes = map[api.OutcomeStatus]int64{}
	}
	s.outcomes[status]++
}

func (l *lane) describe() api.RuleStats {
	s := &l.stats
	s.mu.Lock()
	defer s.mu.Unlock()
	described := api.RuleStats{
		Calls: s.calls, Cached: s.cached.Load(), Outcomes: map[api.OutcomeStatus]int64{},
		TotalTime: api.Duration(s.total), MeanTime: api.Duration(s.total / time.Duration(max(s.calls, 1))), MaxTime: api.Duration(s.longest),
	}
	for status, count := range s.outcomes {
		described.Outcomes[status] = count
		if status.Failed() {
			described.Failures += count
		} else if status.Matched() {
			described.Matches += count
		}
	}
	for i, bound := range callTimeBounds {
		described.Times = append(described.Times, api.CallTime{Within: api.Duration(bound), Calls: s.within[i]})
	}
	return described
}

// logRing keeps a rule's latest log lines apart from the host's log, since they
// may quote a payload.
type logRing struct {
	mu    sync.Mutex
	lines []api.RuleLog
}

func (r *logRing) add(deliveryID string, logs []sandbox.Log) {
	for _, line := range logs {
		r.push(deliveryID, line.Level.String(), line.Message)
	}
}

func (r *logRing) addFailure(deliveryID string, outcome api.Outcome) {
	r.push(deliveryID, "error", string(outcome.Status)+": "+outcome.Reason)
}

func (r *logRing) push(deliveryID, level, message string) {
	line := api.RuleLog{Time: time.Now().UTC(), DeliveryID: deliveryID, Level: level, Message: text.Line(message, maxLogLineBytes)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines[max(len(r.lines)-keptLogLines+1, 0):], line)
}

func (r *logRing) all() []api.RuleLog {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.lines)
}
