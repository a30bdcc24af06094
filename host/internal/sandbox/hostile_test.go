package sandbox

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/units"
)

// hostileGuests says how each fixture must end.
var hostileGuests = map[string]Kind{
	"loop": KindTimeout, "fork": KindTimeout, "tail-call": KindTimeout, "bulk-memory": KindTimeout,
	"page-faults": KindTimeout, "table-growth": KindTimeout, "references": KindTimeout, "host-calls": KindTimeout,
	"sleep": KindTimeout, "log-flood": KindTimeout,
	"recursion": KindStack, "memory-growth": KindMemory, "answer-flood": KindAnswer, "bad-address": KindPointer, "trap": KindTrap,
}

func TestHostileGuestIsStoppedAndTheNextCallWorks(t *testing.T) {
	harmless := load(t, common, fixture(t, "null"))
	for name, kind := range hostileGuests {
		t.Run(name, func(t *testing.T) {
			m, call := load(t, common, fixture(t, name)), newCall(t, "{}", "{}")
			if kind == KindTimeout {
				call.Timeout = 10 * time.Millisecond
			} else {
				call.Memory = 48 * units.MiB
			}
			for range 2 {
				failure := runToFailure(t, m, call, kind)
				size := 0
				for _, line := range failure.Logs {
					size += len(line.Message)
				}
				assert.LessOrEqual(t, size, MaxLogBytes+100)
				assert.LessOrEqual(t, len(failure.Logs), MaxLogLines+1)
				assert.Nil(t, run(t, harmless, newCall(t, "{}", "{}")).Answer)
			}
		})
	}
}

func TestCancellationStopsEveryEndlessGuest(t *testing.T) {
	for name, kind := range hostileGuests {
		if kind == KindTimeout {
			m := load(t, common, fixture(t, name))
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
			_, err := m.Run(ctx, newCall(t, "{}", "{}"))
			cancel()
			assert.Equal(t, context.DeadlineExceeded, err, name)
		}
	}
}

func TestEndlessInitialisationIsRefused(t *testing.T) {
	e := newEngine(t, "", func(l *Limits) { l.Timeout = 10 * time.Millisecond })
	for _, name := range []string{"endless-start", "endless-initialize"} {
		_, err := e.Load(t.Context(), fixture(t, name))
		var refused *ModuleError
		require.ErrorAs(t, err, &refused)
		assert.Equal(t, "it failed to initialise: timeout: the rule ran for more than 10ms", refused.Reason)
	}
}

func TestTrapHasAStackAndLogs(t *testing.T) {
	assert.Equal(t, &Failure{
		Kind: KindTrap, Message: "integer divide by zero",
		Logs: []Log{{abi.LogWarn, "about to divide"}}, Stack: []string{"divide", "decide", "run"},
	}, runToFailure(t, load(t, common, fixture(t, "trap")), newCall(t, "{}", "{}"), KindTrap))
}

func TestNothingOfOneCallReachesTheNext(t *testing.T) {
	m := load(t, common, fixture(t, "residue"))
	for range 3 {
		for _, config := range []string{`{}`, `{"taint":1}`, `{}`} {
			run(t, m, newCall(t, "{}", config))
		}
		peek := runToFailure(t, m, newCall(t, "{}", `{"peek":1}`), KindTrap)
		assert.Equal(t, "out of bounds memory access", peek.Message)
		for _, config := range []string{`{"trap":1}`, `{"taint":1,"trap":1}`} {
			assert.Equal(t, "unreachable", runToFailure(t, m, newCall(t, "{}", config), KindTrap).Message)
		}
	}
}

func TestEveryInstanceHasTheTablesThatInitialisationMade(t *testing.T) {
	m := load(t, common, fixture(t, "initial-table"))
	for range 3 {
		assert.True(t, run(t, m, newCall(t, "{}", "{}")).Pure)
	}
}

func TestGrowingOnEveryCallNeverAddsUp(t *testing.T) {
	call := scripted(t, step{"allocate", "", "8"}, step{"calls"})
	call.Memory = 20 * units.MiB
	var group sync.WaitGroup
	for range 3 {
		m := guest(t)
		group.Go(func() {
			for range 5 {
				result, err := m.Run(t.Context(), call)
				assert.NoError(t, err)
				assert.Equal(t, []string{"1"}, messages(result.Logs))
			}
		})
	}
	group.Wait()
}

// inBackground runs a fixture n times at once until the returned function is called.
func inBackground(t testing.TB, e *Engine, name string, n int) (stop func()) {
	m := load(t, e, fixture(t, name))
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for range n {
		group.Go(func() {
			_, err := m.Run(ctx, newCall(t, "{}", "{}"))
			assert.Equal(t, context.Canceled, err)
		})
	}
	return func() {
		cancel()
		group.Wait()
	}
}

func TestLongCallsShareHalfTheCoresAndQuickOnesPass(t *testing.T) {
	e := newEngine(t, "", nil)
	require.Equal(t, max(1, runtime.GOMAXPROCS(0)/2), cap(e.slowLane))
	defer inBackground(t, e, "loop", cap(e.slowLane)+3)()

	// A long call gets its turns, and the collector can stop the world.
	long := newCall(t, "{}", "{}")
	long.Timeout = 10 * time.Millisecond
	fork := load(t, e, fixture(t, "fork"))
	assert.Equal(t, "the rule ran for more than 10ms", runToFailure(t, fork, long, KindTimeout).Message)
	runtime.GC()

	// With the lane taken, a long call waits off its clock and a quick one runs.
	quick := load(t, e, fixture(t, "residue"))
	for range cap(e.slowLane) {
		e.slowLane <- struct{}{}
		defer func() { <-e.slowLane }()
	}
	run(t, quick, long)
	long.Timeout = 300 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), 2*long.Timeout)
	defer cancel()
	_, err := fork.Run(ctx, long)
	assert.Equal(t, context.DeadlineExceeded, err)
}

func TestIdleInstancesStayWithinTheirBudget(t *testing.T) {
	e := newEngine(t, "", func(l *Limits) { l.TotalMemory, l.Memory = units.MiB, 512*units.KiB })
	kept := 0
	for n := range 8 {
		m := load(t, e, distinctModule(t, n))
		_, err := m.Run(t.Context(), newCall(t, "{}", `{"peek":1}`))
		require.ErrorContains(t, err, "out of bounds")
		p := m.shared.program.Load()
		p.busy.Wait()
		kept += len(p.idle)
	}
	assert.Positive(t, kept)
	assert.Less(t, kept, 8)
	assert.LessOrEqual(t, e.memory.idle.Load(), int64(units.MiB/4))
}

func TestGreedyCallsWaitForMemoryAndSmallOnesDoNot(t *testing.T) {
	e := newEngine(t, "", func(l *Limits) { l.TotalMemory, l.Memory = 48*units.MiB, 20*units.MiB })
	greedy, small := load(t, e, fixture(t, "memory-growth")), load(t, e, fixture(t, "residue"))
	require.True(t, e.memory.large.TryAcquire(int64(e.limits.Memory)), "this stands for a call that has grown")

	ended := make(chan error)
	for range 3 {
		go func() {
			_, err := greedy.Run(t.Context(), newCall(t, "{}", "{}"))
			ended <- err
		}()
	}
	await(t, "a call to wait for memory", func() bool { return !e.memory.large.TryAcquire(0) })
	run(t, small, newCall(t, "{}", "{}"))
	select {
	case err := <-ended:
		require.Fail(t, "a call went over the total", "it ended with %v", err)
	default:
	}

	e.memory.large.Release(int64(e.limits.Memory))
	for range 3 {
		assert.ErrorContains(t, <-ended, "needed more than 20 MiB")
	}
	require.NoError(t, e.Close())
	assert.True(t, e.memory.small.TryAcquire(12<<20) && e.memory.large.TryAcquire(24<<20), "every share is given back")
	assert.Zero(t, e.memory.idle.Load())
}
