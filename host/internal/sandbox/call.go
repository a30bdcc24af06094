package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/units"
	"github.com/hookcell/hookcell/host/internal/wasm"
)

// call is the host's side of one run of a rule, or of its initialisation.
type call struct {
	Call
	ctx      context.Context
	instance *instance
	// running is set while guest code is on the stack.
	running function
	// stopped is why a host function ended the call.
	stopped error
	impure  bool

	pace
	share        memoryShare
	deniedMemory bool

	answer answer
	log    log
	// scratch holds a string that has been unescaped.
	scratch []byte
	capabilityState

	wasi        wasiState
	stdinOffset int
	stdout      []byte
	// seeded replaces real randomness during initialisation.
	seeded *rand.ChaCha8
}

func (c *call) initializing() bool { return c.Document == nil }

func (c *call) isCommand() bool {
	return c.instance.program.entry == abi.ExportStart && !c.initializing()
}

// begin waits until there is memory for the call.
func (c *call) begin(ctx context.Context, spec *Call) error {
	e := c.instance.program.engine
	c.Call, c.ctx = *spec, ctx
	c.Timeout = cmp.Or(c.Timeout, e.limits.Timeout)
	c.Memory = min(cmp.Or(c.Memory, e.limits.Memory), e.limits.MaxMemory())
	if c.Trace != nil {
		c.Trace.reset()
	}
	size := int64(len(c.instance.memory.Bytes()))
	if size > int64(c.Memory) {
		return &Failure{Kind: KindMemory, Message: fmt.Sprintf("the rule starts with %s, and its limit is %s", units.Bytes(size), c.Memory)}
	}
	return e.memory.acquire(ctx, &c.share, size+c.instance.program.overhead, int64(c.memoryLimit()))
}

func (c *call) invoke(f function) error {
	c.running = f
	c.instance.fuel.Set(c.fuelRation())
	err := f.CallWithStack(&c.instance.context, nil)
	c.running = function{}
	c.leaveSlowLane()
	if err == nil || errors.Is(c.stopped, errFinished) {
		return nil
	}
	return c.explain(err)
}

func (c *call) result() (Result, error) {
	if len(c.stdout) > 0 {
		if err := c.answer.setOutput(c.stdout); err != nil {
			return Result{}, &Failure{Kind: KindAnswer, Message: err.Error(), Logs: c.log.finish()}
		}
	}
	return Result{
		Answer: c.answer.encode(),
		Logs:   c.log.finish(),
		Pure:   !c.impure && (c.Trace == nil || !c.Trace.Truncated),
	}, nil
}

// memoryLimit is the lower of the rule's limit and the module's own.
func (c *call) memoryLimit() units.Bytes {
	return min(c.Memory, units.Bytes(c.instance.program.bounds.Max)*wasm.PageSize)
}

// grow serves memory.grow, and reports whether the guest may have size bytes.
func (c *call) grow(size int64) bool {
	if size > int64(c.memoryLimit()) {
		c.deniedMemory = true
		return false
	}
	if p := c.instance.program; !p.engine.memory.tryGrow(&c.share, size+p.overhead) {
		c.wait(c.becomeLarge)
	}
	c.instance.memory.Grow(int(size))
	c.instance.fuel.Set(0) // The ration depends on the size.
	return true
}

func (c *call) becomeLarge() error {
	return c.instance.program.engine.memory.acquireLarge(c.ctx, &c.share, int64(c.memoryLimit()))
}

// bytes returns a part of the guest's memory.
func (c *call) bytes(address, length uint64) []byte {
	memory := c.instance.memory.Bytes()
	// The upper half of an i32 on wazero's stack is undefined.
	start, end := uint64(uint32(address)), uint64(uint32(address))+uint64(uint32(length))
	if end > uint64(len(memory)) {
		c.fail(KindPointer, "%d bytes at address %d lie outside the memory of %d bytes", end-start, start, len(memory))
	}
	return memory[start:end:end]
}
