package wasm

import (
	"context"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const features = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst

// testHost runs modules, metered or not.
type testHost struct {
	wazero.Runtime
	notes   []uint32
	refuels int
}

// maxRefuels is how many payments a module gets through before it is stopped.
const maxRefuels = 100_000

var errOutOfFuel = errors.New("out of fuel")

func newTestHost(t testing.TB, config wazero.RuntimeConfig) *testHost {
	ctx := context.Background()
	h := &testHost{Runtime: wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(features).WithMemoryLimitPages(64))}
	t.Cleanup(func() { _ = h.Close(ctx) })
	inMemory := func(m api.Module, address, length uint32) []byte {
		bytes, ok := m.Memory().Read(address, length)
		if !ok {
			panic(errors.New("wasm error: out of bounds memory access"))
		}
		return bytes
	}
	provide := func(module string, functions map[string]any) {
		builder := h.NewHostModuleBuilder(module)
		for name, function := range functions {
			builder.NewFunctionBuilder().WithFunc(function).Export(name)
		}
		_, err := builder.Instantiate(ctx)
		require.NoError(t, err)
	}
	provide("env", map[string]any{"note": func(n uint32) { h.notes = append(h.notes, n) }})
	provide(MeterModule, map[string]any{
		// With no fuel to spare, every payment reaches the host.
		FuncRefuel: func() uint32 {
			if h.refuels++; h.refuels > maxRefuels {
				panic(errOutOfFuel)
			}
			return 0
		},
		FuncCopy: func(_ context.Context, m api.Module, to, from, n uint32) {
			copy(inMemory(m, to, n), inMemory(m, from, n))
		},
		FuncFill: func(_ context.Context, m api.Module, to, value, n uint32) {
			copy(inMemory(m, to, n), slices.Repeat([]byte{byte(value)}, int(n)))
		},
	})
	return h
}

// outcome is all that can be seen of a run.
type outcome struct {
	Results []uint64
	Trap    string
	Notes   []uint32
	Memory  uint32
}

// run calls the export "run" with the argument 1, if the module has it.
func (h *testHost) run(binary []byte, data []Segment) (o outcome, err error) {
	ctx := context.Background()
	h.notes, h.refuels = nil, 0
	m, err := h.InstantiateWithConfig(ctx, binary, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return o, err
	}
	defer m.Close(ctx)
	run := m.ExportedFunction("run")
	if run == nil || !slices.Equal(run.Definition().ResultTypes(), []ValueType{I32, I64}) {
		return o, nil
	}
	for _, segment := range data {
		m.Memory().Write(segment.Offset, segment.Bytes)
	}
	if o.Results, err = run.Call(ctx, 1); err != nil {
		o.Trap, _, _ = strings.Cut(strings.Replace(err.Error(), " (recovered by wazero)", "", 1), "\n")
	} else {
		o.Results[0] = uint64(uint32(o.Results[0]))
	}
	if len(data) > 0 || h.refuels == 0 {
		memory, _ := m.Memory().Read(0, m.Memory().Size())
		o.Memory = crc32.ChecksumIEEE(memory)
	}
	o.Notes = h.notes
	return o, nil
}

func meter(binary []byte) (*Module, *Metered, error) {
	m, err := Parse(binary)
	if err != nil {
		return nil, nil, err
	}
	metered, err := m.Meter()
	return m, metered, err
}

func TestMeteredModuleBehavesLikeTheOriginal(t *testing.T) {
	h := newTestHost(t, wazero.NewRuntimeConfig())
	const seeds = 300
	traps := 0
	for seed := range uint64(seeds) {
		original := generate(seed)
		want, err := h.run(original, nil)
		require.NoError(t, err, "seed %d", seed)
		m, metered, err := meter(original)
		require.NoError(t, err, "seed %d", seed)
		got, err := h.run(metered.Binary, m.Data)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, want, got, "seed %d", seed)
		require.Positive(t, h.refuels)
		if want.Trap != "" {
			traps++
		}
	}
	assert.Greater(t, traps, seeds/10, "too few modules trap")
	assert.Less(t, traps, seeds*3/4, "too few modules finish")
}

// FuzzMeter checks that the rewriter never panics, and that what it makes of a
// module that wazero accepts is valid and can be stopped.
func FuzzMeter(f *testing.F) {
	fixtures, err := filepath.Glob("../sandbox/testdata/*.wasm")
	require.NoError(f, err)
	for _, fixture := range fixtures {
		binary, err := os.ReadFile(fixture)
		require.NoError(f, err)
		f.Add(binary)
	}
	for seed := range uint64(8) {
		f.Add(generate(seed))
	}
	f.Fuzz(func(t *testing.T, original []byte) {
		m, metered, err := meter(original)
		if err != nil {
			return
		}
		h := newTestHost(t, wazero.NewRuntimeConfigInterpreter())
		_, originalErr := h.CompileModule(t.Context(), withoutCustomSections(original))
		if _, err := h.CompileModule(t.Context(), metered.Binary); err != nil {
			require.Error(t, originalErr, "only the metered module is invalid: %v", err)
			return
		}
		if m.Memory != nil {
			_, _ = h.run(metered.Binary, m.Data) // It need only return.
		}
	})
}

// withoutCustomSections keeps wazero from allocating by the counts in damaged names.
func withoutCustomSections(binary []byte) []byte {
	w := writer(Header)
	for r := (reader{binary[len(Header):]}); len(r.rest) > 0; {
		if id, content := r.byte(), r.sized(); id != sectionCustom {
			w.bytes(id)
			w.sized(content)
		}
	}
	return w
}

// withBody returns a module with a memory, a global and one function.
func withBody(body ...byte) []byte {
	w := writer(Header)
	var code list
	code.add().sized(slices.Concat([]byte{0}, body, []byte{opEnd}))
	w.section(sectionType, list{1, writer{typeFunction, 0, 0}})
	w.section(sectionFunction, list{1, writer{0}})
	w.section(sectionMemory, list{1, writer{0, 1}})
	w.section(sectionGlobal, list{1, writer{I32, 1, opI32Const, 0, opEnd}})
	w.section(sectionCode, code)
	return w
}

func withSection(id byte, count uint32, items ...byte) []byte {
	w := writer(Header)
	w.section(id, list{count, items})
	return w
}

// A zero after an opcode is either its immediate or the instruction
// unreachable, and unreachable code takes operands of any type.
func TestEveryInstructionThatWazeroKnowsIsCovered(t *testing.T) {
	h := newTestHost(t, wazero.NewRuntimeConfigInterpreter())
	var instructions []writer
	for opcode := opFirstAccess; opcode <= opLastNumeric; opcode++ {
		instructions = append(instructions, writer{byte(opcode)})
	}
	for n := range uint32(vectorLast + 1) {
		var w writer
		w.op(opVector, n)
		instructions = append(instructions, w)
	}
	for _, instruction := range instructions {
		original := withBody(slices.Concat([]byte{opUnreachable}, instruction, make([]byte, 17))...)
		_, wazeroErr := h.CompileModule(t.Context(), original)
		_, metered, err := meter(original)
		if assert.Equal(t, wazeroErr == nil, err == nil, "% x: %v, %v", instruction, wazeroErr, err) && err == nil {
			_, err = h.CompileModule(t.Context(), metered.Binary)
			assert.NoError(t, err, "% x", instruction)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	huge := []byte{0xff, 0xff, 0xff, 0x7f}
	for _, test := range []struct {
		want   string
		module []byte
	}{
		// What metering adds has the next free number of each kind.
		{"global 1, which does not exist", withBody(opI32Const, 0, opGlobalSet, 1)},
		{"function 1, which does not exist", withBody(opCall, 1)},
		{"function 1, which does not exist", withBody(opRefFunc, 1, opDrop)},
		{"type 1, which does not exist", withBody(opBlock, 1, opEnd)},
		{"label 1, which does not exist", withBody(append(make([]byte, maxUncheckedExitBytes), opBr, 1)...)},
		{"global 0, which does not exist", withSection(sectionExport, 1, 0, kindGlobal, 0)},
		{"keeps for itself", withSection(sectionExport, 1, append([]byte{byte(len(ExportFuel))}, ExportFuel+"\x03\x00"...)...)},
		{"code after the end", withBody(opEnd, opNop)},

		{"try_table (exception handling)", withBody(0x1f)},
		{"atomic instructions (threads)", withBody(0xfe, 3, 0)},
		{"call_ref (typed references)", withBody(0x14, 0)},
		{"relaxed SIMD", withBody(opVector, 0x80, 2)},
		{"instruction 0x27", withBody(0x27)},
		{"shared memory", withSection(sectionMemory, 1, 3, 1, 1)},
		{"memory64", withSection(sectionMemory, 1, 4, 1)},
		{"2 memories", withSection(sectionMemory, 2, 0, 1, 0, 1)},
		{`"env.memory", which is not a function`, withSection(sectionImport, 1, []byte("\x03env\x06memory\x02\x00\x01")...)},

		{"table elements; the limit is", withSection(sectionTable, 1, append([]byte{FuncRef, 0}, huge...)...)},
		{"cut short", withSection(sectionType, 1<<30, typeFunction, 0, 0)},
		{"outside its memory", withSection(sectionData, 1, 0, opI32Const, 0, opEnd, 1, 1)},
	} {
		_, _, err := meter(test.module)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestEveryTruncationIsHandled(t *testing.T) {
	h := newTestHost(t, wazero.NewRuntimeConfigInterpreter())
	whole := generate(1)
	for length := range len(whole) {
		if _, metered, err := meter(whole[:length]); err == nil {
			// A module may end after any section, if nothing needs the rest.
			_, originalErr := h.CompileModule(t.Context(), whole[:length])
			_, err := h.CompileModule(t.Context(), metered.Binary)
			assert.Equal(t, originalErr == nil, err == nil, "%d bytes: %v, %v", length, originalErr, err)
		}
	}
}
