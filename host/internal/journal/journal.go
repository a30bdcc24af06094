// Package journal stores deliveries before they are acknowledged, and what
// each rule then did with them.
//
// Deliveries that arrive together share a write, and are compressed together.
// On PostgreSQL that write is a commit. On SQLite it goes to the intake files,
// and a later commit moves many such groups into the tables.
package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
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

// Work that nobody waits for lingers, to share a commit with more.
const (
	// settleLinger is for what a watcher or another node may be waiting to see.
	settleLinger = 10 * time.Millisecond
	// bulkLinger is for the intake's packs, and the calls that finish beside them.
	bulkLinger = 500 * time.Millisecond
	retryDelay = 250 * time.Millisecond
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

// Options says where a journal is kept.
type Options struct {
	DB *store.DB
	// Node owns the calls that this process takes.
	Node string
	// Intake is the folder for [IntakeFiles]. Leave it empty if anything else
	// appends to the database: each append then waits for a commit.
	Intake string
	Logger hclog.Logger
}

// Journal is one node's handle on the shared journal. Its reads see all that it
// has acknowledged.
type Journal struct {
	db   *store.DB
	node string
	log  hclog.Logger

	entrance entrance
	// committed is the highest id that this node has put in the tables.
	committed atomic.Int64

	mu              sync.Mutex
	next            *batch
	closed, failing bool
	wake            chan struct{}
	linger          *time.Timer
	done            chan struct{}
	closeOnce       func() error

	writer   writer
	rulesets rulesetCache
}

// Open starts the writer, with what an earlier process left in the intake.
func Open(ctx context.Context, options Options) (*Journal, error) {
	j := &Journal{db: options.DB, node: options.Node, log: options.Logger, next: newBatch(), wake: make(chan struct{}, 1), done: make(chan struct{})}
	j.writer.node = j.node
	slots := 1
	if options.Intake != "" {
		slots = overlappingSyncs
		committed, err := store.One(ctx, j.db.Read(), store.Value[int64], `SELECT last_id FROM journal_head`)
		if err == nil {
			j.entrance.intake, j.next.packs, err = openIntake(options.Intake, committed)
		}
		if err != nil {
			return nil, fmt.Errorf("open the journal: %w", err)
		}
		j.committed.Store(committed)
	}
	j.entrance.open(slots)
	j.closeOnce = sync.OnceValue(j.close)
	j.linger = time.AfterFunc(time.Hour, j.urge)
	go j.run()
	j.catchUp()
	return j, nil
}

// Absorb moves what the intake files in a folder hold into the database's tables.
func Absorb(ctx context.Context, db *store.DB, folder string) error {
	j, err := Open(ctx, Options{DB: db, Intake: folder, Logger: hclog.NewNullLogger()})
	if err != nil {
		return err
	}
	return errors.Join(j.Flush(), j.Close())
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
	j.later(settleLinger, func(b *batch) { b.deferred = append(b.deferred, call) })
}

// Record keeps what a rule did with a receipt.
func (j *Journal) Record(receipt int64, outcome api.Outcome) {
	j.later(settleLinger, func(b *batch) { b.outcomes = append(b.outcomes, recorded{receipt, outcome}) })
}

// Finish ends a claimed call, or the call for [AllRules] of an appended receipt.
func (j *Journal) Finish(call Call) {
	linger := settleLinger
	if call.RuleID == AllRules && j.entrance.intake != nil {
		linger = bulkLinger
	}
	j.later(linger, func(b *batch) { b.finished = append(b.finished, call) })
}

// Assign gives a ruleset to a receipt that had none.
func (j *Journal) Assign(receipt int64, ruleset *Ruleset) {
	j.later(settleLinger, func(b *batch) {
		b.addRuleset(ruleset)
		b.assigned = append(b.assigned, assignment{receipt, ruleset.id})
	})
}

// Flush returns once every earlier receipt and settlement is in the tables.
func (j *Journal) Flush() error { return j.await(func(*batch) {}) }

// Healthy returns nil, unless the last commit failed and trying it again fails too.
func (j *Journal) Healthy() error {
	j.mu.Lock()
	unwell := j.closed || j.failing
	j.mu.Unlock()
	if unwell {
		return j.Flush()
	}
	return nil
}

// catchUp comes before a read. If it fails, what is stored can still be read.
func (j *Journal) catchUp() { _ = j.Flush() }

// reach is [Journal.Flush] for one receipt that this node has acknowledged.
func (j *Journal) reach(id int64) error {
	if j.entrance.intake == nil || id <= j.committed.Load() {
		return nil
	}
	return j.Flush()
}

// Close stores what it can and stops the writer. Calls whose settlement is
// lost stay pending.
func (j *Journal) Close() error { return j.closeOnce() }

func (j *Journal) close() error {
	defer j.entrance.halt()()
	j.mu.Lock()
	j.closed = true
	j.mu.Unlock()
	j.urge()
	<-j.done
	j.linger.Stop()
	if j.entrance.intake == nil {
		return nil
	}
	return j.entrance.intake.close(j.committed.Load())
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
	b.awaited, b.urgent = true, true
	j.mu.Unlock()
	if first {
		j.signal()
	}
	<-b.done
	return b.err
}

func (j *Journal) later(linger time.Duration, add func(*batch)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.next.began.IsZero() {
		j.next.began = time.Now()
	}
	if j.next.linger == 0 || linger < j.next.linger && !j.failing {
		j.next.linger = linger
		j.linger.Reset(linger)
	}
	add(j.next)
}

// signal starts the next commit once the one under way has ended.
func (j *Journal) signal() {
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// urge is signal, and hurries the commit under way.
func (j *Journal) urge() {
	j.mu.Lock()
	j.next.urgent = true
	j.mu.Unlock()
	j.signal()
}

func (j *Journal) nextIsUrgent() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.next.urgent
}

func (j *Journal) run() {
	defer close(j.done)
	for closed := false; !closed; {
		<-j.wake
		j.mu.Lock()
		b := j.next
		j.next, closed = newBatch(), j.closed
		j.mu.Unlock()

		if !b.empty() || len(j.writer.doubtful) > 0 {
			b.err = j.writer.commit(j.db, b, j.nextIsUrgent)
			j.conclude(b)
		}
		close(b.done)
	}
}

// conclude takes note of a commit, or keeps what must be tried again.
func (j *Journal) conclude(b *batch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case b.err != nil && !j.failing:
		j.log.Error("the journal cannot write; deliveries get 503 until it can", "error", b.err)
	case b.err == nil && j.failing:
		j.log.Info("the journal is writing again")
	}
	if j.failing = b.err != nil; !j.failing {
		if len(b.packs) > 0 {
			j.committed.Store(b.packs[len(b.packs)-1].last())
		}
		return
	}
	if j.entrance.intake != nil {
		j.next.packs = append(b.packs, j.next.packs...)
	}
	b.add(j.next.settlements)
	j.next.settlements, j.next.linger = b.settlements, retryDelay
	j.linger.Reset(retryDelay)
}
