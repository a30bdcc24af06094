package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/sandbox/linear"
	"github.com/hookcell/hookcell/host/internal/units"
	"github.com/hookcell/hookcell/host/internal/wasm"
)

// program is a compiled module with the snapshot of its initialised state. It
// has a wazero runtime to itself, so that closing it leaves nothing behind.
type program struct {
	engine  *Engine
	metered *wasm.Metered
	names   map[uint32]string
	bounds  wasm.Bounds
	// overhead is about what an instance takes beside its memory and stack.
	overhead int64
	// entry is the export that a call runs.
	entry string

	cachePath string
	cache     wazero.CompilationCache
	runtime   wazero.Runtime
	compiled  wazero.CompiledModule

	// data and seed make initialisation repeatable. The data is kept only if
	// initialisation changes what the snapshot cannot hold: then every new
	// instance repeats it.
	data        []wasm.Segment
	seed        [32]byte
	repeatsInit bool

	image   *linear.Image
	globals []uint64
	wasi    wasiState

	pool
}

// What wazero allocates for an instance, and for each element of its tables.
const (
	instanceOverhead = 32 << 10
	bytesPerElement  = 24
)

func loadProgram(ctx context.Context, e *Engine, binary []byte) (*program, error) {
	m, err := parseRule(binary)
	if err != nil {
		return nil, err
	}
	if size := units.Bytes(m.Memory.Min) * wasm.PageSize; size > e.limits.Memory {
		return nil, badModule("it starts with %s of memory, and the limit is %s (limits.rule.memory)", size, e.limits.Memory)
	}
	p := &program{engine: e, names: m.Names, bounds: *m.Memory, entry: abi.ExportRun, data: m.Data}
	if _, isReactor := m.ExportedFunction(abi.ExportRun); !isReactor {
		p.entry = abi.ExportStart
	}
	p.overhead = instanceOverhead + bytesPerElement*int64(m.TableElements)
	rand.Read(p.seed[:])
	if p.metered, err = m.Meter(); err != nil {
		return nil, badModule("%v", err)
	}
	p.cachePath = e.cache.acquire(Digest(p.metered.Binary))
	if err = p.loadCode(ctx); err == nil {
		err = p.provideImports(ctx, m.Imports)
	}
	if err == nil {
		err = p.takeSnapshot(ctx)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	p.trim()
	return p, nil
}

// loadCode reads the machine code from the cache, compiling it if it is missing
// or damaged.
func (p *program) loadCode(ctx context.Context) error {
	e := p.engine
	if _, err := os.Stat(p.cachePath); err == nil {
		if err = p.readCode(ctx); err == nil {
			return nil
		}
		e.logger.Warn("compiling a module again", "error", errors.Join(err, p.closeRuntime(), os.RemoveAll(p.cachePath)))
	}
	select {
	case e.compilers <- struct{}{}:
		defer func() { <-e.compilers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := e.cache.fill(p.cachePath, func(dir string) error { return compile(ctx, p.metered.Binary, dir, e.limits) }); err != nil {
		return err
	}
	return p.readCode(ctx)
}

func (p *program) readCode(ctx context.Context) (err error) {
	if p.cache, err = wazero.NewCompilationCacheWithDir(p.cachePath); err == nil {
		p.runtime = wazero.NewRuntimeWithConfig(ctx, runtimeConfig().WithCompilationCache(p.cache))
		p.compiled, err = p.runtime.CompileModule(ctx, p.metered.Binary)
	}
	if err != nil {
		return fmt.Errorf("read a compiled module: %w", err)
	}
	return nil
}

// hostFunction is a function that a module can import. Its arguments, and then
// its result, are on the stack.
type hostFunction struct {
	signature wasm.Signature
	run       func(c *call, stack []uint64)
}

// guestImports holds what a module may ask for, by module and name.
var guestImports = map[string]map[string]hostFunction{abi.ImportModule: abiFunctions, wasiModule: wasiFunctions}

// signature spells types with i for i32 and I for i64.
func signature(params, results string) wasm.Signature {
	types := func(letters string) (list []wasm.ValueType) {
		for _, letter := range letters {
			list = append(list, map[rune]wasm.ValueType{'i': wasm.I32, 'I': wasm.I64}[letter])
		}
		return list
	}
	return wasm.Signature{Params: types(params), Results: types(results)}
}

// Call implements [api.GoFunction].
func (f hostFunction) Call(ctx context.Context, stack []uint64) {
	c := ctx.(*callContext).call
	c.spend(hostCallWork)
	f.run(c, stack)
}

func (p *program) provideImports(ctx context.Context, imports []wasm.Import) error {
	modules := map[string]map[string]hostFunction{wasm.MeterModule: meterFunctions, abi.ImportModule: {}, wasiModule: {}}
	for _, i := range imports {
		modules[i.Module][i.Name] = guestImports[i.Module][i.Name]
	}
	for module, functions := range modules {
		if len(functions) == 0 {
			continue
		}
		builder := p.runtime.NewHostModuleBuilder(module)
		for name, f := range functions {
			builder.NewFunctionBuilder().WithGoFunction(api.GoFunction(f), f.signature.Params, f.signature.Results).Export(name)
		}
		if _, err := builder.Instantiate(ctx); err != nil {
			return fmt.Errorf("provide %s: %w", module, err)
		}
	}
	return nil
}

func (p *program) takeSnapshot(ctx context.Context) error {
	in, err := p.instantiate(ctx)
	if err != nil {
		return err
	}
	defer in.close()
	if err := in.initialize(ctx); err != nil {
		if failure, ok := errors.AsType[*Failure](err); ok {
			reason := fmt.Sprintf("it failed to initialise: %s", failure)
			return &ModuleError{Reason: reason, Failure: failure}
		}
		return err
	}
	if p.image, err = in.memory.Capture(maxSnapshotBytes); errors.Is(err, linear.ErrImageTooLarge) {
		return badModule("its data and what it initialises reach beyond the first %s of its memory", units.Bytes(maxSnapshotBytes))
	} else if err != nil {
		return err
	}
	for _, global := range in.globals {
		p.globals = append(p.globals, global.Get())
	}
	p.wasi = in.call.wasi
	if p.repeatsInit = in.tainted.Get() != 0; !p.repeatsInit {
		p.data = nil
	}
	return nil
}

// close waits for running calls.
func (p *program) close() {
	p.drain()
	err := p.closeRuntime()
	if p.image != nil {
		err = errors.Join(err, p.image.Close())
	}
	p.engine.warn("cannot close a module", err)
	p.engine.cache.release(p.cachePath)
}

func (p *program) closeRuntime() error {
	if p.runtime == nil {
		return nil
	}
	ctx := context.Background()
	err := errors.Join(p.runtime.Close(ctx), p.cache.Close(ctx))
	p.runtime, p.cache = nil, nil
	return err
}
