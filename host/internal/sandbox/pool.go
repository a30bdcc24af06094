package sandbox

import (
	"context"
	"slices"
	"sync"
)

// maxIdleInstances is how many instances of one module wait for a call.
const maxIdleInstances = 16

// pool holds a program's idle instances, all in the state of its snapshot.
type pool struct {
	mu     sync.Mutex
	closed bool
	idle   []*instance
	// untouched is how many of the first in idle have been there since the last tidying.
	untouched int
	busy      sync.WaitGroup
}

func (p *program) run(ctx context.Context, spec *Call) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	in, open := p.take()
	if !open {
		return Result{}, ErrClosed
	}
	if in == nil {
		var err error
		if in, err = p.newInstance(ctx); err != nil {
			p.busy.Done()
			return Result{}, err
		}
	}
	result, err := in.run(ctx, spec)
	if in.call.share.large {
		// Freeing a large memory takes milliseconds, which the caller need not wait.
		go p.putBack(in)
	} else {
		p.putBack(in)
	}
	return result, err
}

// take counts a call as busy, and returns an idle instance if there is one.
func (p *pool) take() (in *instance, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, false
	}
	p.busy.Add(1)
	if last := len(p.idle) - 1; last >= 0 {
		in, p.idle[last] = p.idle[last], nil
		p.idle, p.untouched = p.idle[:last], min(p.untouched, last)
	}
	return in, true
}

func (p *program) putBack(in *instance) {
	defer p.busy.Done()
	share := in.call.share
	if !in.reset() || !in.fitsIdleBudget() || !p.keep(in) {
		in.close()
	}
	p.engine.memory.release(share)
}

func (p *pool) keep(in *instance) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= maxIdleInstances {
		return false
	}
	p.idle = append(p.idle, in)
	return true
}

// dropUnusedInstances closes those that no call has needed since it last ran.
func (p *pool) dropUnusedInstances() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropOldest(p.untouched)
}

func (p *pool) dropOldest(n int) {
	for _, in := range p.idle[:n] {
		in.close()
	}
	p.idle = slices.Delete(p.idle, 0, n)
	p.untouched = len(p.idle)
}

// drain refuses new calls, waits for the others, and closes every instance.
func (p *pool) drain() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.busy.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropOldest(len(p.idle))
}
