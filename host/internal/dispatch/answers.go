package dispatch

import (
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Bounds on the text that a failing rule can put in the journal for each call.
const (
	maxReasonBytes  = 2048
	keptFailureLogs = 20
)

// answer is a call that asked for a session.
type answer struct {
	call
	program *program
	text    []byte
	at      time.Time
}

// createSessions settles the worker's answers, in one transaction.
func (w *worker) createSessions() {
	answers := w.answers
	if w.answers = nil; len(answers) == 0 {
		return
	}
	var live []answer
	for _, a := range answers {
		if a.program.Shadow {
			w.conclude(a.call, api.Outcome{RuleID: w.id, Version: a.program.Version, Status: api.OutcomeShadow, Answer: a.text})
		} else {
			live = append(live, a)
		}
	}
	var results []session.Result
	created := len(live) == 0 || w.persist("create its sessions", func() error {
		requests, err := w.requests(live)
		if err == nil {
			results, err = w.runtime.CreateSessions(w.ctx, requests)
		}
		return err
	})
	for i, a := range live {
		if !created {
			w.stopCall(a.call)
			continue
		}
		w.conclude(a.call, api.Outcome{
			RuleID: w.id, Version: a.program.Version,
			Status: outcomes[results[i].Status], SessionID: results[i].SessionID, Reason: results[i].Reason,
		})
	}
}

var outcomes = map[session.Status]api.OutcomeStatus{
	session.Created: api.OutcomeSession, session.Duplicate: api.OutcomeDuplicate,
	session.Skipped: api.OutcomeSkipped, session.Refused: api.OutcomeRefused,
}

func (w *worker) requests(answers []answer) ([]session.Request, error) {
	receipts := make([]*journal.Receipt, len(answers))
	for i, a := range answers {
		receipts[i] = &a.Receipt
	}
	firsts, err := w.runtime.Journal.Firsts(w.ctx, receipts)
	if err != nil {
		return nil, err
	}
	requests := make([]session.Request, len(answers))
	for i, a := range answers {
		requests[i] = session.Request{
			Delivery: a.Delivery, Receipt: a.ID, FirstReceipt: firsts[i].ID, FirstReceivedAt: firsts[i].ReceivedAt,
			RuleID: w.id, RuleVersion: a.program.Version, Grants: a.program.Grants, Policy: a.program.Policy, Answer: a.text,
		}
		if a.Forced {
			// Unique, and the same if a crash makes the call run twice.
			requests[i].Generation = a.ID
		}
	}
	return requests, nil
}

// Failed returns the outcome as that of a call that failed.
func Failed(outcome api.Outcome, failure *sandbox.Failure) api.Outcome {
	outcome.Status, outcome.Failure, outcome.Reason = api.OutcomeFailed, string(failure.Kind), failure.Message
	outcome.Stack = text.Cut(strings.Join(failure.Stack, "\n"), maxReasonBytes)
	for _, line := range failure.Logs[max(len(failure.Logs)-keptFailureLogs, 0):] {
		outcome.Logs = append(outcome.Logs, text.Cut(line.Message, maxLogLineBytes))
	}
	return outcome
}

// conclude settles a call that did more than answer null.
func (l *lane) conclude(c call, outcome api.Outcome) {
	outcome.Reason = text.Cut(outcome.Reason, maxReasonBytes)
	l.stats.count(outcome.Status)
	if outcome.Status.Failed() {
		l.logs.addFailure(c.DeliveryID, outcome)
		l.runtime.Logger.Warn("rule failed", append(l.locate(c), cause(outcome)...)...)
	}
	c.settle(outcome)
}

// cause leaves out what an uploaded rule wrote, which could be the payload. The
// delivery's outcome and the rule's own log have it.
func cause(outcome api.Outcome) []any {
	if outcome.Status == api.OutcomeFailed && outcome.Version != 0 {
		return []any{"failure", outcome.Failure}
	}
	return []any{"error", text.Line(outcome.Reason, 300)}
}
