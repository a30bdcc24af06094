package sandbox

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// memoryBudget bounds the memory of all instances, without ever failing one
// call for the appetite of another.
//
// A small call takes what it uses from a quarter of the total. One that outgrows
// its share waits until it can reserve its whole limit from a half, and then
// never waits again. So calls cannot deadlock, and greedy ones leave room for
// the small. The last quarter is for idle instances.
type memoryBudget struct {
	small, large *semaphore.Weighted
	// smallShare is the most that a small call can have.
	smallShare int64
	idle       atomic.Int64
	maxIdle    int64
}

// memoryShare is what one call holds.
type memoryShare struct {
	bytes int64
	large bool
}

func newMemoryBudget(limits Limits) *memoryBudget {
	total := int64(limits.TotalMemory)
	return &memoryBudget{
		small: semaphore.NewWeighted(total / 4), large: semaphore.NewWeighted(total / 2),
		smallShare: total / 64, maxIdle: total / 4,
	}
}

func (b *memoryBudget) acquire(ctx context.Context, share *memoryShare, size, limit int64) error {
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
func (b *memoryBudget) tryGrow(share *memoryShare, size int64) bool {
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
func (b *memoryBudget) acquireLarge(ctx context.Context, share *memoryShare, limit int64) error {
	limit = max(limit, b.smallShare) // A tiny memory can have a large stack.
	if err := b.large.Acquire(ctx, limit); err != nil {
		return err
	}
	b.release(*share)
	*share = memoryShare{limit, true}
	return nil
}

func (b *memoryBudget) release(share memoryShare) {
	if share.large {
		b.large.Release(share.bytes)
	} else {
		b.small.Release(share.bytes)
	}
}

// chargeIdle changes what an instance is charged, and reports whether it may be
// kept. The charge seldom changes, and stays while the instance runs.
func (b *memoryBudget) chargeIdle(charged *int64, bytes int64) bool {
	rise := bytes - *charged
	*charged = bytes
	return rise == 0 || b.idle.Add(rise) <= b.maxIdle || rise < 0
}
