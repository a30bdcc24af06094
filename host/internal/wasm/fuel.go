package wasm

// Fuel is paid in advance, on entering a function and on each turn of a loop,
// for all the instructions that could run before the next payment.
const (
	instructionsPerUnit = 64
	// maxUnits fits the three bytes that openRegion leaves for a price.
	maxUnits = 1<<20 - 1
	// A unit pays for 2^bulkShift bytes or table elements.
	bulkShift = 6
	// maxPrepaidBytes is the longest constant length of a memory.copy or
	// memory.fill that is priced like any other instruction.
	maxPrepaidBytes = 1024
	// A function longer than this also pays on its way out. Otherwise a deep
	// recursion could keep its work for the way back, where nothing checks.
	maxUncheckedExitBytes = 256
)

// region is a function or a loop, without the loops inside it.
type region struct {
	// priceOffset is where the price belongs in the output.
	priceOffset  int
	instructions int
}

// openRegion writes a payment whose price closeRegion fills in.
func (f *function) openRegion() {
	f.regions = append(f.regions, f.region)
	f.out.op(opGlobalGet, f.fuel)
	f.out.bytes(opI32Const)
	f.region = region{priceOffset: len(f.out)}
	f.out.bytes(0, 0, 0)
	f.subtractAndCheck()
}

func (f *function) closeRegion() {
	units := min(1+f.region.instructions/instructionsPerUnit, maxUnits)
	copy(f.out[f.region.priceOffset:], []byte{byte(units) | 0x80, byte(units>>7) | 0x80, byte(units >> 14)})
	f.region, f.regions = f.regions[len(f.regions)-1], f.regions[:len(f.regions)-1]
}

// payForExit charges for the whole function again, at two bytes an instruction.
func (f *function) payForExit() {
	f.out.op(opGlobalGet, f.fuel)
	f.out.constant(int32(f.size / (2 * instructionsPerUnit)))
	f.subtractAndCheck()
}

// payByLength charges for the length on top of the stack, and leaves it there.
func (f *function) payByLength() {
	f.out.op(opGlobalSet, f.scratch)
	f.payFor(opGlobalGet, f.scratch)
	f.out.op(opGlobalGet, f.scratch)
}

// payFor charges for the length that a global.get or local.get yields.
func (f *function) payFor(get byte, index uint32) {
	f.out.op(opGlobalGet, f.fuel)
	f.out.op(get, index)
	f.out.constant(bulkShift)
	f.out.bytes(opI32ShrU)
	f.out.constant(1)
	f.out.bytes(opI32Add)
	f.subtractAndCheck()
}

// subtractAndCheck takes the fuel and a price from the stack.
func (f *function) subtractAndCheck() {
	f.out.bytes(opI32Sub)
	f.out.op(opGlobalSet, f.fuel)
	f.out.op(opGlobalGet, f.fuel)
	f.out.bytes(opI32Const, 0, opI32LtS, opIf, blockEmpty)
	f.out.op(opCall, f.addedFunction(addedRefuel))
	f.out.bytes(opEnd)
}

func (f *function) taint() {
	f.out.constant(1)
	f.out.op(opGlobalSet, f.tainted)
}

// writeRefuel writes the function that every check calls. A direct call takes
// less machine code than a call to an import.
func (f *function) writeRefuel() {
	f.out = append(f.out[:0], 0)
	f.out.op(opCall, f.addedImport(addedRefuel))
	f.out.op(opGlobalSet, f.fuel)
	f.out.bytes(opEnd)
}

// writeBulk writes the function that stands in for memory.copy or memory.fill.
func (f *function) writeBulk(which uint32, instruction ...byte) {
	const length = 2
	arguments := []byte{opLocalGet, 0, opLocalGet, 1, opLocalGet, length}
	f.out = append(f.out[:0], 0)
	if f.Memory == nil {
		f.out.bytes(opUnreachable, opEnd)
		return
	}
	f.out.op(opLocalGet, length)
	f.out.constant(MaxBulkBytes)
	f.out.bytes(opI32GtU, opIf, blockEmpty)
	f.out.bytes(arguments...)
	f.out.op(opCall, f.addedImport(which))
	f.out.bytes(opReturn, opEnd)
	f.payFor(opLocalGet, length)
	f.out.bytes(arguments...)
	f.out.bytes(opBulk)
	f.out.bytes(instruction...)
	f.out.bytes(opEnd)
}
