package sandbox

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// maxSmallShare is the most memory that a call can have and still count as small.
const maxSmallShare = 32 << 20

// memoryBudget bounds the memory of all running calls, without ever failing one
// call for the appetite of another.
//
// A small call takes what it uses from a quarter of the total. One that outgrows
// that waits until it can reserve its whole limit from the rest, and then never
// waits again. So calls cannot deadlock, and greedy ones leave the quarter free.
type memoryBudget struct {
	small, large *semaphore.Weighted
	smallShare   int64
}

// memoryShare is what one call holds.
type memoryShare struct {
	bytes int64
	large bool
}

func newMemoryBudget(limits Limits) memoryBudget {
	quarter := int64(limits.TotalMemory / 4)
	return memoryBudget{
		small:      semaphore.NewWeighted(quarter),
		large:      semaphore.NewWeighted(int64(limits.TotalMemory) - quarter),
		smallShare: min(maxSmallShare, quarter/8),
	}
}

func (b memoryBudget) acquire(ctx context.Context, share *memoryShare, size, limit int64) error {
	if size > b.smallShare {
		return b.acquireLarge(ctx, share, limit)
	}
	if !b.small.TryAcquire(size) {
		if err := b.small.Acquire(ctx, size); err != nil {
			return err
		}
	}
	share.bytes = size
	return nil
}

// tryGrow raises a share to size, if that needs no waiting.
func (b memoryBudget) tryGrow(share *memoryShare, size int64) bool {
	if share.large {
		return true
	}
	if size > b.smallShare || !b.small.TryAcquire(size-share.bytes) {
		return false
	}
	share.bytes = size
	return true
}

// acquireLarge exchanges a small share for one of the call's whole limit.
func (b memoryBudget) acquireLarge(ctx context.Context, share *memoryShare, limit int64) error {
	if err := b.large.Acquire(ctx, limit); err != nil {
		return err
	}
	b.release(*share)
	*share = memoryShare{limit, true}
	return nil
}

func (b memoryBudget) release(share memoryShare) {
	if share.large {
		b.large.Release(share.bytes)
	} else {
		b.small.Release(share.bytes)
	}
}
