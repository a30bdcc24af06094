package dispatch

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/journal"
)

// flight is a delivery in memory. Its creator and each of its calls hold it,
// and the last to leave releases it.
type flight struct {
	journal.Receipt
	runtime *Runtime
	doc     *document.Document
	release func()
	holders atomic.Int32
	// finishes is set if this node owns the receipt's call for all rules.
	finishes bool
	// watcher, if any, gets the one rule's outcome: pending if it was deferred.
	watcher chan api.Outcome
}

// call is one rule's share of a flight.
type call struct {
	*flight
	// version is the rule's version in the receipt's ruleset.
	version int
	// claimed is set if the call has a row of its own in the journal.
	claimed bool
}

func (r *Runtime) newFlight(receipt journal.Receipt, doc *document.Document, release func()) *flight {
	f := &flight{Receipt: receipt, runtime: r, doc: doc, release: release}
	f.holders.Store(1)
	r.airborne.Add(1)
	return f
}

func (r *Runtime) parseFlight(receipt journal.Receipt) (*flight, error) {
	payload, err := document.Parse(receipt.Event.Payload)
	if err != nil {
		return nil, fmt.Errorf("webhook delivery payload is %w", err)
	}
	return r.newFlight(receipt, document.New(receipt.Delivery, payload), payload.Release), nil
}

func (f *flight) call(version int) call {
	f.holders.Add(1)
	return call{flight: f, version: version}
}

func (f *flight) leave() {
	if f.holders.Add(-1) > 0 {
		return
	}
	if f.finishes {
		f.runtime.Journal.Finish(journal.Call{Receipt: f.ID, RuleID: journal.AllRules})
	}
	f.release()
	f.runtime.airborne.Add(-1)
}

func (f *flight) report(outcome api.Outcome) {
	if f.watcher != nil {
		f.watcher <- outcome
	}
}

// settle ends the call with an outcome.
func (c call) settle(outcome api.Outcome) {
	// The ruleset already says as much, unless the rule has been updated since.
	implied := outcome.Version == c.version && (outcome.Status == api.OutcomeNoMatch || outcome.Status == api.OutcomeFiltered)
	if c.ID != 0 && !implied {
		c.runtime.Journal.Record(c.ID, outcome)
	}
	if c.claimed {
		c.runtime.Journal.Finish(journal.Call{Receipt: c.ID, RuleID: outcome.RuleID})
	}
	c.report(outcome)
	c.leave()
}

// postpone leaves the call pending in the journal. With no receipt it is lost.
func (c call) postpone(ruleID string) {
	if c.ID != 0 {
		c.runtime.Journal.Defer(journal.Call{Receipt: c.ID, RuleID: ruleID, Version: c.version})
	}
	c.report(api.Outcome{RuleID: ruleID, Status: api.OutcomePending})
	c.leave()
}

// Dispatch is [Runtime.Accept] for a delivery whose payload is yet to be
// checked. The payload must not change afterwards.
func (r *Runtime) Dispatch(delivery abi.Delivery) error {
	f, err := r.parseFlight(journal.Receipt{Delivery: delivery})
	if err == nil {
		_, err = r.accept(f, "")
	}
	return err
}

// Call is [Runtime.Dispatch] for one rule, and waits for its outcome. With no
// such rule of the delivery's kind, the error is [api.ErrNotFound]. If ctx ends
// first, the delivery still runs.
func (r *Runtime) Call(ctx context.Context, ruleID string, delivery abi.Delivery) (api.Outcome, error) {
	if ruleID == "" {
		return api.Outcome{}, errors.New("a call needs a rule")
	}
	f, err := r.parseFlight(journal.Receipt{Delivery: delivery})
	if err != nil {
		return api.Outcome{}, err
	}
	f.watcher = make(chan api.Outcome, 1)
	id, err := r.accept(f, ruleID)
	if err != nil {
		return api.Outcome{}, err
	}
	select {
	case <-ctx.Done():
		return api.Outcome{}, ctx.Err()
	case outcome := <-f.watcher:
		if outcome.Status != api.OutcomePending {
			return outcome, nil
		}
	}
	if id == 0 {
		return api.Outcome{}, ErrClosing
	}
	return r.awaitDeferred(ctx, id)
}

func (r *Runtime) awaitDeferred(ctx context.Context, id int64) (api.Outcome, error) {
	changed, stop := r.DB.Watch(journal.Topic)
	defer stop()
	for {
		delivery, err := r.Journal.Get(ctx, id)
		if err != nil {
			return api.Outcome{}, err
		}
		if delivery.Status == api.DeliveryDone {
			return delivery.Outcomes[0], nil
		}
		sleep(ctx, slowCall) // a busy journal changes all the time
		select {
		case <-changed:
		case <-ctx.Done():
			return api.Outcome{}, ctx.Err()
		}
	}
}
