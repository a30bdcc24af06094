package wasm

import "math/rand/v2"

// generator writes a random valid module that ends, perhaps with a trap.
// Function i calls only those after it, and loops count down a shared global.
type generator struct {
	*rand.Rand
	w        writer
	function int
	// labels holds the types that a branch to each open block must carry.
	labels [][]ValueType
}

const (
	generatedFunctions = 5
	turnsGlobal        = 4
	// paired is the type of every function but the import: (i32) -> (i32, i64).
	paired = 0
)

// Local and global number i have type generatedTypes[i].
var generatedTypes = []ValueType{I32, I64, F64, V128}

func generate(seed uint64) []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var types, imports, functions, tables, memories, globals, exports, elements, code, data list
	types.add().bytes(typeFunction, 1, I32, 2, I32, I64)
	types.add().bytes(typeFunction, 1, I32, 0)
	imports.add().bytes(3, 'e', 'n', 'v', 4, 'n', 'o', 't', 'e', kindFunction, 1)
	tables.add().bytes(FuncRef, 1, 4, 8)
	memories.add().bytes(0, 3)
	for _, t := range generatedTypes {
		g.w = nil
		g.constant(t)
		globals.add().bytes(append(append([]byte{t, 1}, g.w...), opEnd)...)
	}
	globals.add().bytes(I32, 1, opI32Const, 40, opEnd)
	exports.add().bytes(3, 'r', 'u', 'n', kindFunction, 1)
	const last = generatedFunctions
	elements.add().bytes(0, opI32Const, 0, opEnd, 3, last, last, 0)
	elements.add().bytes(5, FuncRef, 2, opRefFunc, last, opEnd, opRefNull, FuncRef, opEnd)
	data.add().bytes(0, opI32Const, 3, opI32Const, 7, opI32Mul, opEnd, 4, 1, 2, 3, 4)
	data.add().bytes(1, 4, 5, 6, 7, 8)
	for g.function = 1; g.function <= last; g.function++ {
		functions.add().u32(paired)
		g.w, g.labels = writer{3, 1, I64, 1, F64, 1, V128}, [][]ValueType{{I32, I64}}
		g.statements(3)
		g.values(2, I32, I64)
		code.add().sized(append(g.w, opEnd))
	}
	w := writer(Header)
	for id, section := range []list{types, imports, functions, tables, memories, globals, exports, {}, elements} {
		w.section(byte(sectionType+id), section)
	}
	w.section(sectionDataCount, list{count: data.count})
	w.section(sectionCode, code)
	w.section(sectionData, data)
	return w
}

func (g *generator) oneOf(choices ...func()) { choices[g.IntN(len(choices))]() }

func (g *generator) constant(t ValueType) {
	switch t {
	case I32:
		g.w.constant(int32(g.Uint32()) >> g.IntN(32))
	case I64:
		g.w.bytes(opI64Const)
		g.w.i32(int32(g.Uint32()))
	default:
		g.w.bytes(map[ValueType][]byte{F64: {opF64Const}, V128: {opVector, vectorConst}}[t]...)
		for range map[ValueType]int{F64: 8, V128: 16}[t] {
			g.w.bytes(byte(g.IntN(0x48)))
		}
	}
}

// below pushes an i32 that is less than a power of two.
func (g *generator) below(depth int, limit int32) {
	const opI32And = 0x71
	if g.IntN(3) == 0 {
		g.w.constant(g.Int32N(limit))
		return
	}
	g.values(depth, I32)
	g.w.constant(limit - 1)
	g.w.bytes(opI32And)
}

// address is out of bounds now and then.
func (g *generator) address(depth int) {
	g.below(depth, []int32{1 << 18, 1 << 16, 64, 64}[min(g.IntN(40), 1+g.IntN(3))])
}

func (g *generator) values(depth int, types ...ValueType) {
	for _, t := range types {
		g.value(depth, t)
	}
}

func (g *generator) value(depth int, t ValueType) {
	index := map[ValueType]uint32{I32: 0, I64: 1, F64: 2, V128: 3}[t]
	if depth--; depth < 0 {
		g.oneOf(func() { g.constant(t) }, func() { g.w.op(opLocalGet, index) }, func() { g.w.op(opGlobalGet, index) })
		return
	}
	apply := func(instruction []byte, operands ...ValueType) func() {
		return func() {
			g.values(depth, operands...)
			g.w.bytes(instruction...)
		}
	}
	load := func(instruction ...byte) func() {
		return func() {
			g.address(depth)
			g.w.bytes(append(instruction, 0, byte(g.IntN(128)))...)
		}
	}
	choices := map[ValueType][]func(){
		I32: {
			apply([]byte{opI32Add}, I32, I32), apply([]byte{opI32LtS}, I32, I32), apply([]byte{0xa7}, I64), apply([]byte{opBulk, 2}, F64),
			apply([]byte{opVector, 0x1b, 3}, V128), apply([]byte{opMemorySize, 0}), apply([]byte{opBulk, bulkTableSize, 0}), load(0x28),
			func() { g.call(depth, false); g.w.bytes(opDrop) },
		},
		I64:  {apply([]byte{opI64Mul}, I64, I64), apply([]byte{0x7f}, I64, I64), apply([]byte{0xac}, I32), load(0x29)},
		F64:  {apply([]byte{0x9a}, F64), apply([]byte{0xb9}, I64), load(0x2b)},
		V128: {apply([]byte{opVector, 0xae, 1}, V128, V128), apply([]byte{opVector, 0x1c, 1}, V128, I32), load(opVector, 0), load(opVector, vectorLoad64Zero)},
	}[t]
	g.oneOf(append(choices, apply([]byte{opSelectTyped, 1, t}, t, t, I32), func() { g.block(depth, opBlock, t) })...)
}

// call pushes an i32 and an i64, or with tail set returns them.
func (g *generator) call(depth int, tail bool) {
	direct, indirect := byte(opCall), byte(opCallIndirect)
	if tail {
		direct, indirect = opReturnCall, opReturnCallIndirect
	}
	g.values(depth, I32)
	switch later := generatedFunctions - g.function; {
	case later == 0:
		g.values(depth, I64)
	case g.IntN(3) > 0:
		g.w.op(direct, uint32(g.function+1+g.IntN(later)))
	default:
		g.below(depth, []int32{4, 2}[min(g.IntN(10), 1)])
		g.w.bytes(indirect, paired, 0)
	}
}

func (g *generator) block(depth int, opcode byte, result ...ValueType) {
	g.w.bytes(opcode, append(result, blockEmpty)[0])
	g.labels = append(g.labels, result)
	if opcode == opLoop {
		g.w.bytes(opGlobalGet, turnsGlobal, opI32Const, 1, opI32Sub, opGlobalSet, turnsGlobal)
		g.labels[len(g.labels)-1] = []ValueType{0} // Only the branch below may repeat it.
	}
	g.statements(depth)
	if opcode == opLoop {
		g.w.bytes(opI32Const, 0, opGlobalGet, turnsGlobal, opI32LtS, opBrIf, 0)
	}
	g.values(depth, result...)
	g.labels = g.labels[:len(g.labels)-1]
	g.w.bytes(opEnd)
}

// leave branches, returns or traps.
func (g *generator) leave(depth int) {
	label := g.IntN(len(g.labels))
	carried := g.labels[len(g.labels)-1-label]
	if len(carried) == 1 && carried[0] == 0 {
		return
	}
	g.oneOf(
		func() { g.values(depth, carried...); g.w.op(opBr, uint32(label)) },
		func() {
			g.values(depth, carried...)
			g.values(0, I32)
			g.w.bytes(opBrTable, 1, byte(label), byte(label))
		},
		func() { g.values(depth, I32, I64); g.w.bytes(opReturn) },
		func() { g.call(depth, true); g.w.bytes(opReturn) },
		func() { g.w.bytes(opUnreachable) },
	)
}

func (g *generator) statements(depth int) {
	if depth--; depth < 0 {
		return
	}
	zeroAndLength := func(limit int32, instruction ...byte) {
		g.w.constant(0)
		g.below(depth, limit)
		g.w.bytes(instruction...)
	}
	for range g.IntN(6) {
		index := uint32(g.IntN(len(generatedTypes)))
		g.oneOf(
			func() { g.values(depth, generatedTypes[index]); g.w.op(opLocalSet, index) },
			func() { g.values(depth, generatedTypes[index]); g.w.op(opGlobalSet, index) },
			func() { g.values(depth, I32); g.w.op(opCall, 0) },
			func() { g.address(depth); g.values(depth, I64); g.w.bytes(0x37, 3, 0) },
			func() { g.address(depth); g.values(depth, V128); g.w.bytes(opVector, vectorLastLaneAccess, 0, 0, 1) },
			func() { g.block(depth, opLoop) },
			func() { g.values(depth, I32); g.block(depth, opIf) },
			func() {
				g.below(depth, 2)
				g.w.bytes(opIf, blockEmpty)
				g.labels = append(g.labels, nil)
				g.leave(depth)
				g.labels = g.labels[:len(g.labels)-1]
				g.w.bytes(opEnd)
			},
			func() {
				g.address(depth)
				g.address(depth)
				g.below(depth, []int32{16, 1 << 17}[g.IntN(2)])
				g.w.bytes([][]byte{{opBulk, bulkMemoryCopy, 0, 0}, {opBulk, bulkMemoryFill, 0}}[g.IntN(2)]...)
			},
			func() {
				g.oneOf(
					func() { g.address(depth); zeroAndLength(4, opBulk, bulkMemoryInit, 1, 0) },
					func() { g.below(depth, 2); zeroAndLength(2, opBulk, bulkTableInit, 1, 0) },
					func() { g.below(depth, 2); zeroAndLength(2, opBulk, bulkTableCopy, 0, 0) },
					func() { g.w.bytes(opBulk, []byte{bulkDataDrop, bulkElemDrop}[g.IntN(2)], 1) },
					func() { g.below(depth, 4); g.w.bytes(opRefFunc, generatedFunctions, opTableSet, 0) },
					func() { g.w.bytes(opRefFunc, generatedFunctions, opI32Const, 3, opBulk, bulkTableGrow, 0, opCall, 0) },
					func() { g.w.bytes(opI32Const, 1, opMemoryGrow, 0, opCall, 0) },
				)
			},
		)
	}
}
