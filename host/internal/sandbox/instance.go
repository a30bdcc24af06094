package sandbox

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/sandbox/linear"
	"github.com/hookcell/hookcell/host/internal/wasm"
)

// instance runs one call at a time.
type instance struct {
	program       *program
	memory        *linear.Memory
	module        api.Module
	entry         function
	globals       []api.MutableGlobal
	fuel, tainted api.MutableGlobal
	// wazeroSize is the size that wazero believes the memory has.
	wazeroSize int
	// idleBytes is what the instance counts against the budget for idle ones.
	idleBytes int64

	call    call
	context callContext
}

// callContext is how a host function finds its call without a search.
type callContext struct {
	context.Context
	call *call
}

// function is an export with a view of its call stack.
type function struct {
	api.Function
	stack reflect.Value
}

// newFunction reads a private field of wazero's, because the true size of the
// stack is on offer nowhere else, and counting frames in the guest would cost
// time on every call and still miss their sizes.
func newFunction(exported api.Function) function {
	return function{exported, reflect.ValueOf(exported).Elem().FieldByName("stack")}
}

// instantiate returns an instance in which no code has run.
func (p *program) instantiate(ctx context.Context) (*instance, error) {
	memory, err := linear.New(int(p.engine.limits.MaxMemory()))
	if err != nil {
		return nil, err
	}
	in := &instance{program: p, memory: memory}
	in.call.instance = in
	in.context = callContext{context.Background(), &in.call}
	memory.Grow(int(p.bounds.Min) * wasm.PageSize)

	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return in })
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	if in.module, err = p.runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, allocator), p.compiled, config); err != nil {
		return nil, errors.Join(badModule("it cannot be instantiated: %v", err), memory.Close())
	}
	global := func(name string) api.MutableGlobal { return in.module.ExportedGlobal(name).(api.MutableGlobal) }
	in.entry = newFunction(in.module.ExportedFunction(p.entry))
	in.fuel, in.tainted = global(wasm.ExportFuel), global(wasm.ExportTainted)
	for _, name := range p.metered.Globals {
		in.globals = append(in.globals, global(name))
	}
	return in, nil
}

// newInstance returns an instance in the state of the snapshot.
func (p *program) newInstance(ctx context.Context) (*instance, error) {
	in, err := p.instantiate(ctx)
	if err != nil {
		return nil, err
	}
	if p.repeatsInit {
		err = in.initialize(ctx)
		in.tainted.Set(0)
	}
	if err == nil {
		err = in.memory.Load(p.image)
	}
	if err != nil {
		in.close()
		return nil, err
	}
	in.restoreOutsideMemory()
	return in, nil
}

// initialize does the same every time, since all it can read is fixed.
func (in *instance) initialize(ctx context.Context) error {
	p, c := in.program, &in.call
	c.wasi = wasiState{}
	defer func() { p.engine.memory.release(c.share) }()
	if err := c.begin(ctx, &Call{}); err != nil {
		return err
	}
	c.seeded = rand.NewChaCha8(p.seed)
	for _, segment := range p.data {
		copy(in.memory.Bytes()[segment.Offset:], segment.Bytes)
	}
	for _, name := range []string{wasm.ExportStart, abi.ExportInitialize} {
		if exported := in.module.ExportedFunction(name); exported != nil {
			if err := c.invoke(newFunction(exported)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *instance) run(ctx context.Context, spec *Call) (Result, error) {
	c := &in.call
	if err := c.begin(ctx, spec); err != nil {
		return Result{}, err
	}
	in.memory.Watch()
	err := c.invoke(in.entry)
	if c.share.large {
		in.memory.Unwatch()
	}
	if err != nil {
		return Result{}, err
	}
	return c.result()
}

// outgrown reports whether the instance has a large stack, or may have large
// tables. It cannot give either back.
func (in *instance) outgrown(f function) bool {
	const smallStackBytes = 512 << 10
	return in.tainted.Get() != 0 || f.stack.Len() > smallStackBytes
}

// reset reports whether the instance is back in the state of the snapshot.
func (in *instance) reset() bool {
	if in.outgrown(in.entry) {
		return false
	}
	if err := in.memory.Restore(); err != nil {
		in.program.engine.warn("cannot reset an instance", err)
		return false
	}
	in.restoreOutsideMemory()
	return true
}

func (in *instance) fitsIdleBudget() bool {
	p := in.program
	return p.engine.memory.chargeIdle(&in.idleBytes, p.overhead+int64(in.memory.Private()+in.entry.stack.Len()))
}

func (in *instance) restoreOutsideMemory() {
	p := in.program
	for i, global := range in.globals {
		global.Set(p.globals[i])
	}
	in.call = call{instance: in, wasi: p.wasi}
	if in.wazeroSize != p.image.Size() {
		// wazero cannot shrink a memory, but takes whatever Reallocate returns.
		in.module.Memory().Grow(1)
	}
}

// Reallocate implements [experimental.LinearMemory]. Unless the guest is
// running, it only tells wazero the present size.
func (in *instance) Reallocate(size uint64) []byte {
	if in.call.running.Function != nil && !in.call.grow(int64(size)) {
		return nil
	}
	in.wazeroSize = len(in.memory.Bytes())
	return in.memory.Bytes()
}

// Free implements [experimental.LinearMemory]. The instance frees the memory itself.
func (*instance) Free() {}

func (in *instance) close() {
	in.program.engine.memory.chargeIdle(&in.idleBytes, 0)
	in.program.engine.warn("cannot close an instance", errors.Join(in.module.Close(context.Background()), in.memory.Close()))
}
