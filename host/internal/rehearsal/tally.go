package rehearsal

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	examplesPerChange = 10
	maxDetailBytes    = 300
)

// change is how a candidate differs on one delivery.
type change int

const (
	lost change = iota
	gained
	changed
	broken
	mended
	unchanged
)

var changeNames = [...]string{lost: "lost", gained: "gained", changed: "changed", broken: "broken", mended: "mended"}

// tally adds up a backtest in constant memory. It is safe for concurrent use.
type tally struct {
	mu sync.Mutex
	api.Backtest
	liveTime, candidateTime api.Duration
	// examples holds the oldest of each change, in order.
	examples [unchanged][]example
}

type example struct {
	receipt int64
	api.Difference
}

func (t *tally) add(receipt *journal.Receipt, live, candidate api.DryRun) {
	kind, fields := compare(live, candidate)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Deliveries++
	count(&t.Live, &t.liveTime, live)
	count(&t.Candidate, &t.candidateTime, candidate)
	if live.Inexact || candidate.Inexact {
		t.Inexact++
	}
	// An error that also loses or gains a session counts as both.
	switch was, is := live.Status.Failed(), candidate.Status.Failed(); {
	case is && !was:
		t.Broken++
	case was && !is:
		t.Mended++
	}
	switch kind {
	case unchanged:
		return
	case lost:
		t.Lost++
	case gained:
		t.Gained++
	case changed:
		t.Changed++
	}
	examples := t.examples[kind]
	at, _ := slices.BinarySearchFunc(examples, receipt.ID, func(e example, id int64) int { return cmp.Compare(e.receipt, id) })
	if at < examplesPerChange {
		examples = slices.Insert(examples, at, example{receipt.ID, api.Difference{
			Change: changeNames[kind], ID: api.ReceiptID(receipt.ID), Event: receipt.Event.Name,
			Detail: text.Line(detail(kind, fields, live, candidate), maxDetailBytes),
		}})
		t.examples[kind] = examples[:min(len(examples), examplesPerChange)]
	}
}

// compare also returns the fields in which two sessions differ.
func compare(live, candidate api.DryRun) (_ change, fields []string) {
	switch had, has := live.Status == api.OutcomeSession, candidate.Status == api.OutcomeSession; {
	case had && has && !bytes.Equal(live.Answer, candidate.Answer):
		if fields = dryrun.Flatten(live.Answer).Differences(dryrun.Flatten(candidate.Answer)); fields != nil {
			return changed, fields
		}
	case had && !has:
		return lost, nil
	case has && !had:
		return gained, nil
	case candidate.Status.Failed() && !live.Status.Failed():
		return broken, nil
	case live.Status.Failed() && !candidate.Status.Failed():
		return mended, nil
	}
	return unchanged, nil
}

func detail(kind change, fields []string, live, candidate api.DryRun) string {
	title := func(run api.DryRun) string { return dryrun.Flatten(run.Answer).Show("/title") }
	switch kind {
	case gained:
		return title(candidate)
	case changed:
		return title(candidate) + " differs in " + strings.Join(fields, ", ")
	case lost:
		return title(live) + ", now " + outcome(candidate)
	case broken:
		return outcome(candidate)
	}
	return "was " + outcome(live)
}

func outcome(run api.DryRun) string {
	return strings.TrimSuffix(string(run.Status)+": "+run.Reason, ": ")
}

func count(side *api.BacktestSide, total *api.Duration, run api.DryRun) {
	switch run.Status {
	case api.OutcomeFiltered:
		return
	case api.OutcomeSession:
		side.Sessions++
	case api.OutcomeRefused:
		side.Refused++
	case api.OutcomeFailed:
		side.Failed++
	}
	side.Calls++
	*total += run.Time
	side.MeanTime, side.MaxTime = rounded(*total/api.Duration(side.Calls)), max(side.MaxTime, rounded(run.Time))
}

func rounded(d api.Duration) api.Duration {
	if time.Duration(d) < time.Millisecond {
		return api.Duration(time.Duration(d).Round(100 * time.Nanosecond))
	}
	return api.Duration(time.Duration(d).Round(100 * time.Microsecond))
}

func (t *tally) progress(position, span int64) api.Backtest {
	t.mu.Lock()
	defer t.mu.Unlock()
	report := t.Backtest
	report.Position, report.Span = position, span
	return report
}

// result may be called once nothing is added any more.
func (t *tally) result(span int64) api.Backtest {
	report := t.progress(span, span)
	for _, e := range slices.Concat(t.examples[:]...) {
		report.Examples = append(report.Examples, e.Difference)
	}
	return report
}
