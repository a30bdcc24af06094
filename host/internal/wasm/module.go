// Package wasm reads an untrusted WebAssembly module and rewrites it so that
// its host can always stop it and put it back as it was.
//
// It checks structure, sizes and every index, and refuses instructions that it
// does not know. Type checking is left to the runtime that compiles the result.
package wasm

import (
	"slices"
	"strings"
)

// PageSize is the unit in which a memory grows.
const PageSize = 64 << 10

// Limits on the parts of a module, each far above what compilers produce.
const (
	MaxTableSize = 1 << 18

	maxTables        = 8
	maxTypes         = 1 << 16
	maxParams        = 1000
	maxImports       = 1000
	maxFunctions     = 1 << 18
	maxFunctionBytes = 4 << 20
	maxLocals        = 50_000
	maxModuleLocals  = 1 << 22
	maxGlobals       = 1 << 14
	maxExports       = 1 << 16
	maxSegments      = 1 << 17
	maxElements      = 1 << 19
	maxPages         = 1 << 16
)

// ValueType is a value type's byte in the binary format.
type ValueType = byte

// The value types.
const (
	I32       ValueType = 0x7f
	I64       ValueType = 0x7e
	F32       ValueType = 0x7d
	F64       ValueType = 0x7c
	V128      ValueType = 0x7b
	FuncRef   ValueType = 0x70
	ExternRef ValueType = 0x6f
)

var valueTypeNames = map[ValueType]string{
	I32: "i32", I64: "i64", F32: "f32", F64: "f64", V128: "v128", FuncRef: "funcref", ExternRef: "externref",
}

// Signature is the type of a function.
type Signature struct{ Params, Results []ValueType }

// Equal reports whether two signatures are the same.
func (s Signature) Equal(other Signature) bool {
	return slices.Equal(s.Params, other.Params) && slices.Equal(s.Results, other.Results)
}

// String gives a form such as "(i32, i32) -> (i32)".
func (s Signature) String() string {
	join := func(types []ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = valueTypeNames[t]
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return join(s.Params) + " -> " + join(s.Results)
}

// Import is an imported function. A module may import nothing else.
type Import struct {
	Module, Name string
	Signature    Signature
}

// Bounds are the first and the greatest size of a memory, in pages.
type Bounds struct{ Min, Max uint32 }

// Segment is data that belongs in memory before any code runs.
type Segment struct {
	Offset uint32
	Bytes  []byte
}

// Module is a parsed module. It refers to the bytes it was parsed from.
type Module struct {
	Imports []Import
	// Memory is nil if the module has none.
	Memory *Bounds
	Data   []Segment
	// Names holds the names of functions by index, if the module kept them.
	Names     map[uint32]string
	BuiltByGo bool
	// TableElements counts the first elements of all tables, and those of all segments.
	TableElements int

	types []Signature
	// functions holds the type of each function, imports first.
	functions []uint32
	globals   []global
	exports   []export
	start     *uint32
	bodies    [][]byte

	// These sections are already in their rewritten form.
	tables, globalSection, elements, passiveData list
	hasDataCount                                 bool
}

type global struct {
	valueType ValueType
	mutable   bool
	// initial is the first value, if that is an i32.
	initial int32
}

// restorable reports whether a host can read the global and set it again.
func (g global) restorable() bool { return g.valueType >= F64 }

type export struct {
	name  string
	kind  byte
	index uint32
}

// What an import or export can be.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
)

func (m *Module) export(name string, kind byte) (uint32, bool) {
	for _, e := range m.exports {
		if e.name == name && e.kind == kind {
			return e.index, true
		}
	}
	return 0, false
}

// ExportedFunction returns the signature of the function exported under name.
func (m *Module) ExportedFunction(name string) (Signature, bool) {
	index, found := m.export(name, kindFunction)
	if !found {
		return Signature{}, false
	}
	return m.types[m.functions[index]], true
}

// ExportsMemory reports whether the memory is exported under name.
func (m *Module) ExportsMemory(name string) bool {
	_, found := m.export(name, kindMemory)
	return found
}
