// Package dryrun calls a rule as production does, in the same sandbox and under
// the same answer checks, but makes no session, changes no state and sends
// nothing. Tests, explanations and backtests are all made of dry runs.
package dryrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/text"
)

// How much of a run is reported.
const (
	maxReads      = 200
	maxValueBytes = 200
)

// Rule is a module with all that decides its outcome. It is safe for concurrent use.
type Rule struct {
	ID     string
	Module *sandbox.Module
	// Call has the rule's config and limits.
	Call sandbox.Call
	// Events is the event filter. Empty means all.
	Events []string
	// With no Checker, only an answer's shape is checked and Grants is ignored.
	Checker *answer.Checker
	Grants  api.Grants
}

// Decide calls the rule. Every capability call fails. An error says nothing
// about the rule, whose own failure is a status.
func (r *Rule) Decide(ctx context.Context, delivery *document.Document) (api.DryRun, error) {
	return r.run(ctx, delivery, nil, nil)
}

// Trace is [Rule.Decide] that also lists what the rule read, and answers its
// capability calls from fixtures.
func (r *Rule) Trace(ctx context.Context, delivery *document.Document, fixtures *Fixtures) (api.DryRun, error) {
	var trace sandbox.Trace
	run, err := r.run(ctx, delivery, fixtures, &trace)
	run.MoreReads = trace.Truncated
	reads := slices.Concat(trace.Reads, trace.Config)
	// An object that the rule only went through says nothing that its member does not.
	seen := map[string]bool{}
	for _, read := range reads {
		if slash := strings.LastIndexByte(read.Pointer, '/'); slash > 0 && read.Value != nil {
			seen[read.Pointer[:slash]] = true
		}
	}
	for _, read := range reads {
		switch {
		case seen[read.Pointer]:
		case len(run.Reads) == maxReads:
			run.MoreReads = true
		default:
			seen[read.Pointer] = true
			run.Reads = append(run.Reads, api.FieldRead{Pointer: excerpt([]byte(read.Pointer)), Value: excerpt(read.Value)})
		}
	}
	return run, err
}

func (r *Rule) run(ctx context.Context, delivery *document.Document, fixtures *Fixtures, trace *sandbox.Trace) (run api.DryRun, _ error) {
	if len(r.Events) > 0 && !slices.Contains(r.Events, delivery.Delivery().Event.Name) {
		return api.DryRun{Status: api.OutcomeFiltered}, nil
	}
	call := r.Call
	call.Document, call.Trace, call.Capabilities = delivery, trace, r.capabilities(fixtures, &run)
	start := time.Now()
	result, err := r.Module.Run(ctx, call)
	run.Time = api.Duration(time.Since(start))
	if failure, own := errors.AsType[*sandbox.Failure](err); own {
		run.Status, run.Failure, run.Reason = api.OutcomeFailed, string(failure.Kind), failure.Message
		run.Logs, run.Stack = lines(failure.Logs), failure.Stack
		return run, nil
	}
	if err != nil {
		return run, err
	}
	run.Status, run.Answer, run.Logs = api.OutcomeNoMatch, result.Answer, lines(result.Logs)
	if wanted, err := r.check(result.Answer); err != nil {
		run.Status, run.Reason = api.OutcomeRefused, err.Error()
	} else if wanted {
		run.Status = api.OutcomeSession
	}
	return run, nil
}

// check reports whether an answer asks for a session, and why it cannot have one.
func (r *Rule) check(raw []byte) (wanted bool, err error) {
	request, err := answer.Parse(raw)
	switch {
	case request == nil:
	case r.Checker != nil:
		_, err = r.Checker.Check(r.ID, r.Grants, request)
	default:
		_, err = answer.Title(request.Title)
	}
	return request != nil, err
}

var levels = [...]string{"debug", "info", "warn", "error"}

func lines(logs []sandbox.Log) (lines []string) {
	for _, line := range logs {
		lines = append(lines, fmt.Sprintf("%s: %s", levels[line.Level], line.Message))
	}
	return lines
}

// excerpt keeps the start of a long value, and says how long it is.
func excerpt(value []byte) string {
	if len(value) <= maxValueBytes {
		return string(value)
	}
	return fmt.Sprintf("%s… (%d bytes)", text.Cut(string(value[:maxValueBytes+1]), maxValueBytes), len(value))
}
