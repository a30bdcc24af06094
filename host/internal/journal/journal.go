// Package journal stores deliveries before they are acknowledged, and what
// each rule then did with them.
//
// One goroutine writes. Whatever arrives during a commit shares the next one,
// and its payloads are compressed together.
package journal

import (
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Topic is notified when deliveries are added or settled.
const Topic = "deliveries"

// AllRules, as a rule id, stands for every rule of a delivery that has neither
// settled nor been deferred.
const AllRules = ""

// Nobody waits for a settlement, so it lingers for an append to share a commit
// with. After a failed commit it is tried again more slowly.
const (
	settleLinger = 5 * time.Millisecond
	retryDelay   = 250 * time.Millisecond
)

// ErrClosed is returned for work given to a closed journal.
var ErrClosed = errors.New("the journal is closed")

// Receipt is one row of the journal.
type Receipt struct {
	abi.Delivery
	// ID is set when the receipt is stored.
	ID int64
	// Ruleset is nil until a node that runs rules has seen the receipt.
	Ruleset *Ruleset
	// ReplayOf is the receipt that this one repeats at an operator's request.
	ReplayOf int64
	// Forced lets a replay make a second session.
	Forced bool
}

// Call is a rule's unfinished work on a receipt.
type Call struct {
	Receipt int64
	RuleID  string
	// Version is the rule's version in the receipt's ruleset.
	Version int
}

// Journal is one node's handle on the shared journal.
type Journal struct {
	db   *store.DB
	node string
	log  hclog.Logger

	mu     sync.Mutex
	next   *batch
	closed bool
	wake   chan struct{}
	linger *time.Timer
	done   chan struct{}

	writer   writer
	rulesets rulesetCache
}

// Open starts the writer. Calls that this process takes are owned by node.
func Open(db *store.DB, node string, log hclog.Logger) *Journal {
	j := &Journal{db: db, node: node, log: log, next: newBatch(), wake: make(chan struct{}, 1), done: make(chan struct{})}
	j.writer.node = node
	j.linger = time.AfterFunc(time.Hour, j.signal)
	go j.run()
	return j
}

// Append returns once the receipt is on disk. With no stored function it is
// done from the start, unless it has no ruleset and so waits for another node.
// Otherwise it is pending for [AllRules] and owned by this node, and stored is
// called, in id order, on the writer's goroutine: it must not block.
func (j *Journal) Append(receipt *Receipt, stored func()) error {
	entry := entry{Receipt: receipt, stored: stored}
	if len(receipt.Event.Payload) > largePayload {
		// Here, it delays no other delivery.
		entry.packed = compressLarge(receipt.Event.Payload)
	}
	return j.await(func(b *batch) { b.entries = append(b.entries, entry) })
}

// Claim takes up to limit of a rule's oldest calls that no living node owns.
// It sees every earlier [Journal.Defer].
func (j *Journal) Claim(ruleID string, limit int) ([]Call, error) {
	c := &claim{ruleID: ruleID, limit: limit}
	if err := j.await(func(b *batch) { b.claims = append(b.claims, c) }); err != nil {
		return nil, err
	}
	return c.calls, nil
}

// Defer leaves a call for any node to claim. Like the other settlements it
// returns at once and is retried until it is stored.
func (j *Journal) Defer(call Call) {
	j.settle(func(s *settlements) { s.deferred = append(s.deferred, call) })
}

// Record keeps what a rule did with a receipt.
func (j *Journal) Record(receipt int64, outcome api.Outcome) {
	j.settle(func(s *settlements) { s.outcomes = append(s.outcomes, recorded{receipt, outcome}) })
}

// Finish ends a claimed call, or the call for [AllRules] of an appended receipt.
func (j *Journal) Finish(call Call) {
	j.settle(func(s *settlements) { s.finished = append(s.finished, call) })
}

// Assign gives a ruleset to a receipt that had none.
func (j *Journal) Assign(receipt int64, ruleset *Ruleset) {
	j.settle(func(s *settlements) { s.assigned = append(s.assigned, assignment{receipt, ruleset}) })
}

// Flush returns once every earlier settlement is stored.
func (j *Journal) Flush() error { return j.await(func(*batch) {}) }

// Close stores what it can and stops the writer. Calls whose settlement is
// lost stay pending.
func (j *Journal) Close() {
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	j.signal()
	<-j.done
	j.linger.Stop()
}

func (j *Journal) await(add func(*batch)) error {
	j.mu.Lock()
	if j.closed {
		j.mu.Unlock()
		return ErrClosed
	}
	b := j.next
	add(b)
	first := !b.awaited
	b.awaited = true
	j.mu.Unlock()
	if first {
		j.signal()
	}
	<-b.done
	return b.err
}

func (j *Journal) settle(add func(*settlements)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.next.settlements.empty() {
		j.linger.Reset(settleLinger)
	}
	add(&j.next.settlements)
}

func (j *Journal) signal() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

func (j *Journal) run() {
	defer close(j.done)
	failing := false
	for closed := false; !closed; {
		<-j.wake
		j.mu.Lock()
		b := j.next
		j.next, closed = newBatch(), j.closed
		j.mu.Unlock()

		b.err = j.writer.commit(j.db, b)
		if b.err == nil {
			b.announce()
		} else {
			j.retry(b.settlements)
		}
		close(b.done)

		switch {
		case b.err != nil && !failing:
			j.log.Error("the journal cannot write; deliveries get 503 until it can", "error", b.err)
		case b.err == nil && failing:
			j.log.Info("the journal is writing again")
		}
		failing = b.err != nil
	}
}

func (j *Journal) retry(failed settlements) {
	j.mu.Lock()
	defer j.mu.Unlock()
	failed.add(j.next.settlements)
	j.next.settlements = failed
	j.linger.Reset(retryDelay)
}
