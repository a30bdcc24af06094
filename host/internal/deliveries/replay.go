package deliveries

import (
	"context"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
)

const progressInterval = 200 * time.Millisecond

// Replay accepts stored deliveries again, in their order. It returns when they
// are in the journal, not when their rules have run.
func (s *Service) Replay(ctx context.Context, in api.ReplayInput, emit func(api.Replay) error) error {
	if (in.ID == "") == (in.DeliveryFilter == api.DeliveryFilter{}) {
		return api.ErrInvalid.With("give either the id of one delivery, or a filter such as since")
	}
	var done api.Replay
	replay := func(receipt *journal.Receipt) error {
		id, err := s.Runtime.Replay(receipt, in.Only, in.Force)
		done.Replayed, done.LastID = done.Replayed+1, api.ReceiptID(id)
		return err
	}
	if in.ID != "" {
		receipt, err := s.read(ctx, in.ID)
		if err == nil {
			err = replay(receipt)
		}
		if err != nil {
			return err
		}
		return emit(done)
	}

	reportedAt := time.Now()
	// Several receipts of one delivery are one event: forcing each would make a session of each.
	seen := map[[2]string]bool{}
	for receipt, err := range s.Journal.Scan(ctx, in.DeliveryFilter) {
		if err != nil {
			return err
		}
		if in.Force {
			key := [2]string{receipt.Source, receipt.DeliveryID}
			if seen[key] {
				continue
			}
			seen[key] = true
		}
		if s.Runtime.OtherKind(in.Only, receipt.Kind) {
			continue
		}
		if err := replay(receipt); err != nil {
			return err
		}
		if time.Since(reportedAt) > progressInterval {
			if err := emit(done); err != nil {
				return err
			}
			reportedAt = time.Now()
		}
	}
	return emit(done)
}
