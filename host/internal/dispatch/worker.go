package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

const (
	// After a call this slow, the lane's queue waits on disk.
	slowCall = 100 * time.Millisecond
	// claimSize is how many calls a lane takes from the journal at once.
	claimSize = 128
	// Answers share a transaction while calls keep coming, up to these bounds.
	maxAnswers     = 64
	maxAnswerDelay = 10 * time.Millisecond

	firstRetryDelay = 100 * time.Millisecond
	lastRetryDelay  = 5 * time.Second
)

// worker is the state of one of a lane's goroutines.
type worker struct {
	*lane
	reader  *journal.Reader
	trace   *sandbox.Trace
	answers []answer
}

var traces = sync.Pool{New: func() any { return new(sandbox.Trace) }}

func (l *lane) work() {
	w := worker{lane: l, trace: traces.Get().(*sandbox.Trace)}
	defer traces.Put(w.trace)
	for w.step() {
		if len(w.answers) >= maxAnswers || len(w.answers) > 0 && time.Since(w.answers[0].at) > maxAnswerDelay {
			w.createSessions()
		}
	}
}

// step does the lane's most urgent piece of work, or retires the worker.
func (w *worker) step() bool {
	w.mu.Lock()
	// A closing runtime finishes what is in memory and starts nothing from disk.
	active, fromDisk := w.ending == notEnded, !w.runtime.closing.Load()
	switch {
	case active && fromDisk && len(w.claimed) > 0:
		claimed := w.claimed[0]
		if w.claimed = w.claimed[1:]; len(w.claimed) > 0 {
			w.hire()
		}
		w.mu.Unlock()
		w.resume(claimed)
	case active && fromDisk && w.backlogged:
		w.backlogged = false
		w.mu.Unlock()
		w.createSessions()
		w.claim()
	case active && len(w.queue) > 0:
		c, p := w.queue[0], w.program
		w.queue[0] = call{}
		w.queue, w.bytes = w.queue[1:], w.bytes-len(c.Event.Payload)
		p.running.Add(1)
		w.mu.Unlock()
		w.run(c, p)
	case len(w.answers) > 0:
		w.mu.Unlock()
		w.createSessions()
	default:
		w.workers--
		w.mu.Unlock()
		return false
	}
	return true
}

func (w *worker) claim() {
	var calls []journal.Call
	w.persist("claim its backlog", func() (err error) {
		calls, err = w.runtime.Journal.Claim(w.id, claimSize)
		return err
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claimed = append(w.claimed, calls...)
	w.backlogged = w.backlogged || len(calls) == claimSize
}

// resume makes a call that waited in the journal.
func (w *worker) resume(claimed journal.Call) {
	if w.reader == nil {
		w.reader = w.runtime.Journal.Reader()
	}
	var f *flight
	loaded := w.persist("read its backlog", func() (err error) {
		f, err = w.runtime.load(w.ctx, w.reader, claimed)
		return err
	})
	if !loaded {
		w.runtime.Journal.Defer(claimed)
	}
	if f != nil {
		w.run(call{flight: f, version: claimed.Version, claimed: true}, w.pin())
	}
}

func (l *lane) pin() *program {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.program.running.Add(1)
	return l.program
}

// run makes a call on a pinned program, and unpins it.
func (w *worker) run(c call, p *program) {
	defer p.running.Done()
	outcome := api.Outcome{RuleID: p.ID, Version: p.Version, Status: api.OutcomeNoMatch}
	if p.Kind != c.Kind || !p.Wants(c.Event.Name) {
		outcome.Status = api.OutcomeFiltered
		c.settle(outcome)
		return
	}
	if p.nulls.holds(&fields{doc: c.doc}) {
		w.stats.cached.Add(1)
		c.settle(outcome)
		return
	}

	var result sandbox.Result
	var failure *sandbox.Failure
	began := time.Now()
	ran := w.persist("run", func() (err error) {
		if result, err = p.Run(w.ctx, c.doc, w.trace); err != nil {
			if failure, _ = errors.AsType[*sandbox.Failure](err); failure != nil {
				return nil
			}
		}
		return err
	})
	took := time.Since(began)
	if !ran || w.ctx.Err() != nil {
		w.stopCall(c)
		return
	}
	w.stats.timeCall(took)
	if took > slowCall {
		w.spill()
	}
	w.logs.add(c.DeliveryID, result.Logs)

	switch {
	case failure != nil:
		w.logs.add(c.DeliveryID, failure.Logs)
		w.conclude(c, Failed(outcome, failure))
	case result.Answer != nil:
		w.answers = append(w.answers, answer{call: c, program: p, text: result.Answer, at: began})
	default:
		if result.Pure {
			p.nulls.learn(w.trace.Reads)
		}
		c.settle(outcome)
	}
}

func (w *worker) stopCall(c call) {
	w.runtime.Logger.Debug("rule stopped after disposal", w.locate(c)...)
	w.abandon(c)
}

func (l *lane) locate(c call) []any {
	return []any{"provider", c.Kind, "source", c.Source, "delivery", c.DeliveryID, "rule", l.id}
}

// persist repeats a step that failed through no fault of the rule. It reports
// whether the step succeeded before the lane stopped.
func (l *lane) persist(step string, try func() error) bool {
	for delay := firstRetryDelay; l.ctx.Err() == nil; delay = min(2*delay, lastRetryDelay) {
		err := try()
		if err == nil {
			return true
		}
		if !errors.Is(l.ctx.Err(), context.Canceled) {
			l.runtime.Logger.Warn("rule could not "+step+", and will try again", "rule", l.id, "error", err)
			l.spill()
			sleep(l.ctx, delay)
		}
	}
	return false
}
