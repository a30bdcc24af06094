package wasm

import (
	"slices"
	"strconv"
)

// MeterModule is the module from which a metered module imports its host's
// side of the bargain.
const MeterModule = "hookcell_meter"

// What a metered module imports from [MeterModule].
const (
	// FuncRefuel, () -> (i32), is called when the fuel is spent, and returns
	// more. A unit pays for about 64 instructions.
	FuncRefuel = "refuel"
	// FuncCopy and FuncFill stand in for memory.copy and memory.fill of more
	// than [MaxBulkBytes], so that the host can stop half way.
	FuncCopy = "copy"
	FuncFill = "fill"
)

// MaxBulkBytes is the most that a metered module copies or fills by itself.
const MaxBulkBytes = 64 << 10

const reservedPrefix = "hookcell."

// What a metered module exports beside its own exports.
const (
	// ExportFuel is a mutable i32.
	ExportFuel = reservedPrefix + "fuel"
	// ExportTainted is an i32 that turns 1 when the module changes something a
	// host cannot put back: a table, a segment, or a vector or reference global.
	ExportTainted = reservedPrefix + "tainted"
	// ExportStart is the start function, if any. It no longer runs by itself.
	ExportStart = reservedPrefix + "start"
)

// The added imports follow the module's own, and the added functions follow
// all others, in this order.
const (
	addedRefuel = iota
	addedCopy
	addedFill
	addedCount
)

// Metered is a module that behaves like the original but calls its host at
// short intervals, whatever it does. Its host must write [Module.Data] to
// memory, call [ExportStart], and hold the memory to [Module.Memory].
type Metered struct {
	Binary []byte
	// Globals names the exports that hold the state outside memory.
	Globals []string

	imports, functions uint32
}

// OriginalIndex maps the index of a function back to the module before
// metering. It reports false for a function that was added.
func (m *Metered) OriginalIndex(index uint32) (uint32, bool) {
	if index < m.imports {
		return index, true
	}
	return index - addedCount, index >= m.imports+addedCount && index < m.functions+addedCount
}

// moved returns a function's index once the added imports are in place.
func (m *Module) moved(function uint32) uint32 {
	if int(function) < len(m.Imports) {
		return function
	}
	return function + addedCount
}

// rewriter builds a metered module.
type rewriter struct {
	*Module
	// allTypes starts with the module's own.
	allTypes []Signature
	// resultTypes finds the added type that has only these results.
	resultTypes map[string]uint32

	// The added globals: fuel, tainted, a scratch i32, then one for each
	// function that ref.func names.
	fuel, tainted, scratch uint32
	addedGlobals           list
	references             map[uint32]uint32

	locals int
}

// Meter rewrites the module. Its errors read like those of [Parse].
func (m *Module) Meter() (_ *Metered, err error) {
	defer catch(&err)
	rw := &rewriter{Module: m, allTypes: slices.Clone(m.types), resultTypes: map[string]uint32{}, references: map[uint32]uint32{}}
	rw.addedGlobals = list{m.globalSection.count, slices.Clone(m.globalSection.items)}
	for _, index := range []*uint32{&rw.fuel, &rw.tainted, &rw.scratch} {
		*index = rw.addedGlobals.count
		rw.addedGlobals.add().bytes(I32, 1, opI32Const, 0, opEnd)
	}
	bulkType := rw.addType(Signature{Params: []ValueType{I32, I32, I32}})
	imports := rw.importSection(rw.resultType([]ValueType{I32}), bulkType)
	functions := rw.functionSection(rw.resultType(nil), bulkType)
	code := rw.codeSection()
	exports, globals := rw.exportSection()

	var memory list
	if m.Memory != nil {
		memory.add().op(0, m.Memory.Min)
	}
	w := append(make(writer, 0, len(code.items)+len(code.items)/8+1024), Header...)
	w.section(sectionType, rw.typeSection())
	w.section(sectionImport, imports)
	w.section(sectionFunction, functions)
	w.section(sectionTable, m.tables)
	w.section(sectionMemory, memory)
	w.section(sectionGlobal, rw.addedGlobals)
	w.section(sectionExport, exports)
	w.section(sectionElement, m.elements)
	// Only a module with a data count can name its segments.
	if m.hasDataCount {
		w.section(sectionDataCount, list{count: m.passiveData.count})
	}
	w.section(sectionCode, code)
	if m.hasDataCount {
		w.section(sectionData, m.passiveData)
	}
	return &Metered{Binary: w, Globals: globals, imports: uint32(len(m.Imports)), functions: uint32(len(m.functions))}, nil
}

func (rw *rewriter) addedImport(which uint32) uint32 { return uint32(len(rw.Imports)) + which }

func (rw *rewriter) addedFunction(which uint32) uint32 {
	return uint32(len(rw.functions)) + addedCount + which
}

func (rw *rewriter) addType(s Signature) uint32 {
	rw.allTypes = append(rw.allTypes, s)
	return uint32(len(rw.allTypes) - 1)
}

func (rw *rewriter) resultType(results []ValueType) uint32 {
	index, added := rw.resultTypes[string(results)]
	if !added {
		index = rw.addType(Signature{Results: results})
		rw.resultTypes[string(results)] = index
	}
	return index
}

// reference returns a global that holds a reference to a function. It replaces
// ref.func, for which wazero allocates host memory every time it runs.
func (rw *rewriter) reference(function uint32) uint32 {
	index, added := rw.references[function]
	if !added {
		index = rw.addedGlobals.count
		rw.references[function] = index
		w := rw.addedGlobals.add()
		w.bytes(FuncRef, 0)
		w.op(opRefFunc, rw.moved(function))
		w.bytes(opEnd)
	}
	return index
}

func (rw *rewriter) typeSection() (types list) {
	for _, s := range rw.allTypes {
		w := types.add()
		w.bytes(typeFunction)
		w.sized(s.Params)
		w.sized(s.Results)
	}
	return types
}

func (rw *rewriter) importSection(refuelType, bulkType uint32) (imports list) {
	add := func(module, name string, typeIndex uint32) {
		w := imports.add()
		w.sized([]byte(module))
		w.sized([]byte(name))
		w.op(kindFunction, typeIndex)
	}
	for i, imported := range rw.Imports {
		add(imported.Module, imported.Name, rw.functions[i])
	}
	add(MeterModule, FuncRefuel, refuelType)
	add(MeterModule, FuncCopy, bulkType)
	add(MeterModule, FuncFill, bulkType)
	return imports
}

func (rw *rewriter) functionSection(refuelType, bulkType uint32) (functions list) {
	for _, typeIndex := range slices.Concat(rw.functions[len(rw.Imports):], []uint32{refuelType, bulkType, bulkType}) {
		functions.add().u32(typeIndex)
	}
	return functions
}

func (rw *rewriter) exportSection() (exports list, globals []string) {
	add := func(name string, kind byte, index uint32) {
		if kind == kindFunction {
			index = rw.moved(index)
		}
		w := exports.add()
		w.sized([]byte(name))
		w.op(kind, index)
	}
	for _, e := range rw.exports {
		add(e.name, e.kind, e.index)
	}
	add(ExportFuel, kindGlobal, rw.fuel)
	add(ExportTainted, kindGlobal, rw.tainted)
	if rw.start != nil {
		add(ExportStart, kindFunction, *rw.start)
	}
	for i, g := range rw.globals {
		if g.mutable && g.restorable() {
			name := reservedPrefix + "global." + strconv.Itoa(i)
			add(name, kindGlobal, uint32(i))
			globals = append(globals, name)
		}
	}
	return exports, globals
}

func (rw *rewriter) codeSection() (code list) {
	size := 0
	for _, body := range rw.bodies {
		size += len(body)
	}
	code.items = make(writer, 0, size+size/4)
	f := function{rewriter: rw}
	for i, body := range rw.bodies {
		f.rewrite(body, rw.types[rw.functions[len(rw.Imports)+i]])
		code.add().sized(f.out)
	}
	f.writeRefuel()
	code.add().sized(f.out)
	f.writeBulk(addedCopy, bulkMemoryCopy, 0, 0)
	code.add().sized(f.out)
	f.writeBulk(addedFill, bulkMemoryFill, 0)
	code.add().sized(f.out)
	return code
}
