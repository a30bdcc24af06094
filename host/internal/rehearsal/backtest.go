package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/operation"
)

const (
	progressInterval = 200 * time.Millisecond
	// maxWorkers leaves the rest of a large machine to live deliveries.
	maxWorkers = 4
	// Receipts go to the workers in batches, whose bounds keep memory flat.
	batchReceipts = 64
	batchBytes    = 1 << 20
)

// Backtest runs the live version and a candidate on each stored delivery.
func (s *Service) Backtest(ctx context.Context, in api.BacktestInput, emit func(api.Backtest) error) error {
	if err := operation.Require(ctx, api.ScopeRulesWrite); err != nil {
		return err
	}
	live, candidate, err := s.versions(ctx, in.RuleUpdateInput)
	if err != nil {
		return err
	}
	b := backtest{journal: s.Journal, filter: api.DeliveryFilter{Source: in.Source, Since: in.Since, Until: in.Until}}
	b.tally.LiveVersion, b.live.kind, b.candidate.kind = live.Version, live.Kind, candidate.Kind
	if b.candidate.Rule, err = s.load(ctx, candidate, in.Module); err != nil {
		return err
	}
	defer b.candidate.Module.Close()
	if live.Version != 0 {
		if b.live.Rule, err = s.load(ctx, live, nil); err != nil {
			return err
		}
		defer b.live.Module.Close()
	}
	return b.run(ctx, emit)
}

// versions returns the live version, which is zero for a rule that is not
// added yet, and what an update with the same input would make of it.
func (s *Service) versions(ctx context.Context, in api.RuleUpdateInput) (live, candidate api.Rule, err error) {
	live, err = s.Rules.Stored(ctx, in.ID, 0)
	if errors.Is(err, api.ErrNotFound) {
		if in.Module == nil || in.Kind == "" {
			return live, candidate, api.ErrNotFound.With("no rule %q", in.ID).Suggest("To backtest a new rule, give its file and --kind.")
		}
		live, err = api.Rule{ID: in.ID}, nil
	}
	if err != nil {
		return live, candidate, err
	}
	candidate = live
	candidate.RuleVersion, err = s.Rules.Amend(ctx, live.RuleVersion, in)
	return live, candidate, err
}

// side is one of the two versions. With no rule, its kind matches nothing.
type side struct {
	*dryrun.Rule
	kind string
}

func (s side) decide(ctx context.Context, delivery *document.Document) (api.DryRun, error) {
	if delivery.Delivery().Kind != s.kind {
		return api.DryRun{Status: api.OutcomeFiltered}, nil
	}
	return s.Decide(ctx, delivery)
}

type backtest struct {
	journal         *journal.Journal
	filter          api.DeliveryFilter
	live, candidate side
	tally           tally
}

// run reads the journal on this goroutine while workers compare.
func (b *backtest) run(ctx context.Context, emit func(api.Backtest) error) error {
	span, err := b.journal.Span(ctx, b.filter)
	if err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	batches := make(chan []*journal.Receipt, 1)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() error { return b.compareAll(ctx, batches) })
	}
	reported := time.Now()
	err = b.scan(ctx, batches, func(id int64) error {
		if time.Since(reported) < progressInterval {
			return nil
		}
		reported = time.Now()
		return emit(b.tally.progress(min(id-span.First, span.Len()), span.Len()))
	})
	close(batches)
	// A worker's error is why the scan stopped, if there are both.
	if err := cmp.Or(workers.Wait(), err); err != nil {
		return err
	}
	return emit(b.tally.result(span.Len()))
}

func (b *backtest) scan(ctx context.Context, batches chan<- []*journal.Receipt, reached func(id int64) error) error {
	var batch []*journal.Receipt
	var size int
	send := func() error {
		select {
		case batches <- batch:
			batch, size = nil, 0
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for receipt, err := range b.journal.Scan(ctx, b.filter) {
		if err == nil {
			err = reached(receipt.ID)
		}
		if err == nil && receipt.ReplayOf == 0 && (receipt.Kind == b.live.kind || receipt.Kind == b.candidate.kind) {
			batch, size = append(batch, receipt), size+len(receipt.Event.Payload)
		}
		if err == nil && (len(batch) == batchReceipts || size >= batchBytes) {
			err = send()
		}
		if err != nil {
			return err
		}
	}
	return send()
}

func (b *backtest) compareAll(ctx context.Context, batches <-chan []*journal.Receipt) error {
	for batch := range batches {
		for _, receipt := range batch {
			if err := b.compare(ctx, receipt); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *backtest) compare(ctx context.Context, receipt *journal.Receipt) error {
	payload, err := document.Parse(receipt.Event.Payload)
	if err != nil {
		return err
	}
	defer payload.Release()
	delivery := document.New(receipt.Delivery, payload)
	live, err := b.live.decide(ctx, delivery)
	if err != nil {
		return err
	}
	candidate, err := b.candidate.decide(ctx, delivery)
	if err == nil {
		b.tally.add(receipt, live, candidate)
	}
	return err
}
