package sandbox

import (
	"runtime"
	"time"

	"github.com/hookcell/hookcell/host/internal/wasm"
)

const (
	// ration is the fuel between two checkpoints: tens of microseconds of
	// ordinary code. A large memory gets less, since there any instruction can
	// cost a page fault.
	ration      = 1 << 14
	largeRation = 1 << 10

	// Host functions count their work in bytes handled.
	hostCallWork      = 256
	workPerCheckpoint = 128 << 10

	// timeSlice is how long a call runs before it lets others run.
	timeSlice = time.Millisecond
)

// pace is a call's use of the processor. A quick call reaches no checkpoint,
// and so never reads the clock.
type pace struct {
	work int
	// sliceStart is when the present slice began; ran is the sum of those before.
	sliceStart time.Time
	ran        time.Duration
	inSlowLane bool
}

var meterFunctions = map[string]hostFunction{
	wasm.FuncRefuel: {signature("", "i"), func(c *call, stack []uint64) {
		c.checkpoint()
		stack[0] = c.fuelRation()
	}},
	wasm.FuncCopy: {signature("iii", ""), func(c *call, stack []uint64) {
		to, from := c.bulkBytes(stack[0], stack[2]), c.bulkBytes(stack[1], stack[2])
		if uint32(stack[0]) <= uint32(stack[1]) {
			c.inChunks(len(to), func(start, end int) { copy(to[start:end], from[start:end]) })
			return
		}
		// The ranges may overlap, so this copy goes from the end.
		c.inChunks(len(to), func(start, end int) { copy(to[len(to)-end:len(to)-start], from[len(to)-end:]) })
	}},
	wasm.FuncFill: {signature("iii", ""), func(c *call, stack []uint64) {
		to := c.bulkBytes(stack[0], stack[2])
		to[0] = byte(stack[1])
		for filled := 1; filled < wasm.MaxBulkBytes; filled *= 2 {
			copy(to[filled:], to[:filled])
		}
		c.inChunks(len(to), func(start, end int) { copy(to[start:end], to) })
	}},
}

// bulkBytes traps as the instruction itself would.
func (c *call) bulkBytes(address, length uint64) []byte {
	if uint64(uint32(address))+uint64(uint32(length)) > uint64(len(c.instance.memory.Bytes())) {
		c.fail(KindTrap, "out of bounds memory access")
	}
	return c.bytes(address, length)
}

// inChunks splits work on n bytes so that it can be stopped.
func (c *call) inChunks(n int, do func(start, end int)) {
	for start := 0; start < n; start += wasm.MaxBulkBytes {
		end := min(start+wasm.MaxBulkBytes, n)
		c.spend(end - start)
		do(start, end)
	}
}

func (c *call) fuelRation() uint64 {
	if c.share.large {
		return largeRation
	}
	return ration
}

// spend counts work that the host is about to do for the guest.
func (c *call) spend(work int) {
	if c.work += work; c.work >= workPerCheckpoint {
		c.checkpoint()
	}
}

// checkpoint stops a call that is over a limit or cancelled, and paces one that
// has used up its slice: from then on it runs only in the slow lane, by turns.
func (c *call) checkpoint() {
	c.work = 0
	if c.running.stack.Len() > maxStackBytes {
		c.stop(stackOverflow())
	}
	if !c.share.large && c.instance.outgrown(c.running) {
		c.wait(c.becomeLarge)
	}
	if c.sliceStart.IsZero() {
		c.sliceStart = time.Now()
		return
	}
	slice := time.Since(c.sliceStart)
	if c.ran+slice >= c.Timeout {
		c.fail(KindTimeout, "the rule ran for more than %s", c.Timeout)
	}
	if slice >= timeSlice {
		c.wait(c.enterSlowLane)
	}
}

// wait runs something that blocks, outside the slow lane and off the call's
// clock. An error from it ends the call.
func (c *call) wait(block func() error) {
	if !c.sliceStart.IsZero() {
		c.ran += time.Since(c.sliceStart)
	}
	c.instance.memory.Unwatch()
	c.leaveSlowLane()
	if err := block(); err != nil {
		c.stop(err)
	}
	c.sliceStart = time.Now()
}

func (c *call) enterSlowLane() error {
	runtime.Gosched()
	select {
	case c.instance.program.engine.slowLane <- struct{}{}:
		c.inSlowLane = true
	case <-c.ctx.Done():
	}
	return c.ctx.Err()
}

func (c *call) leaveSlowLane() {
	if c.inSlowLane {
		c.inSlowLane = false
		<-c.instance.program.engine.slowLane
	}
}
