package wasm

import (
	"fmt"
	"slices"
)

// function rewrites one function's body after another. Every immediate is
// decoded and written afresh, so that the compiler cannot read an odd encoding
// as other instructions than the ones that were metered.
type function struct {
	*rewriter
	in  reader
	out writer

	size int
	// checksExit says that the body is wrapped in a block, which takes the
	// place of the function's own label and has a payment after it.
	checksExit bool
	// labels holds the opcode of each open block, the function's own first.
	labels []byte
	// region is the innermost one, and regions are those around it.
	region  region
	regions []region
	// smallConstant says that the last instruction pushed a prepaid length.
	smallConstant bool
}

func (f *function) rewrite(body []byte, signature Signature) {
	f.in, f.out, f.size = reader{body}, f.out[:0], len(body)
	f.copyLocals()
	f.openRegion()
	if f.checksExit = f.size > maxUncheckedExitBytes; f.checksExit {
		f.out.bytes(opBlock)
		f.out.i32(int32(f.resultType(signature.Results)))
	}
	for f.labels = append(f.labels, opBlock); len(f.labels) > 0; {
		f.instruction(f.in.byte())
	}
	if len(f.in.rest) > 0 {
		refuse("it has code after the end of a function")
	}
	if f.checksExit {
		f.payForExit()
		f.out.bytes(opEnd)
	}
	f.closeRegion()
}

func (f *function) copyLocals() {
	groups, locals := f.in.count("locals in one function", maxLocals), 0
	f.out.u32(uint32(groups))
	for range groups {
		n := f.in.u32()
		locals += int(n)
		checkLimit("locals in one function", locals, maxLocals)
		f.out.u32(n)
		f.out.bytes(f.in.valueType())
	}
	f.locals += locals
	checkLimit("locals", f.locals, maxModuleLocals)
}

func (f *function) instruction(opcode byte) {
	in, out := &f.in, &f.out
	afterSmallConstant := f.smallConstant
	f.smallConstant = false
	f.region.instructions++

	switch opcode {
	case opUnreachable, opNop, opElse, opDrop, opSelect, opRefIsNull:
		out.bytes(opcode)
	case opBlock, opIf, opLoop:
		out.bytes(opcode)
		f.copyBlockType()
		if f.labels = append(f.labels, opcode); opcode == opLoop {
			f.openRegion()
		}
	case opEnd:
		if f.labels[len(f.labels)-1] == opLoop {
			f.closeRegion()
		}
		f.labels = f.labels[:len(f.labels)-1]
		out.bytes(opEnd)
	case opBr, opBrIf:
		out.op(opcode, in.index("label", len(f.labels)))
	case opBrTable:
		n := in.count("branch targets", maxFunctionBytes)
		out.op(opcode, uint32(n))
		for range n + 1 {
			out.u32(in.index("label", len(f.labels)))
		}
	case opReturn:
		if f.checksExit {
			out.op(opBr, uint32(len(f.labels)-1))
		} else {
			out.bytes(opReturn)
		}
	case opCall, opCallIndirect:
		f.call(opcode)
	case opReturnCall, opReturnCallIndirect:
		if f.checksExit {
			f.payForExit()
		}
		f.call(opcode)
	case opSelectTyped:
		if in.u32() != 1 {
			refuse("it has a select without exactly one result")
		}
		out.bytes(opcode, 1, in.valueType())
	case opLocalGet, opLocalSet, opLocalTee, opTableGet:
		out.op(opcode, in.u32())
	case opGlobalGet, opGlobalSet:
		index := in.index("global", len(f.globals))
		if opcode == opGlobalSet && !f.globals[index].restorable() {
			f.taint()
		}
		out.op(opcode, index)
	case opTableSet:
		f.taint()
		out.op(opcode, in.u32())
	case opMemorySize:
		out.op(opcode, f.memoryIndex())
	case opMemoryGrow:
		f.region.instructions += instructionsPerUnit
		out.op(opcode, f.memoryIndex())
	case opI32Const:
		n := in.i32()
		f.smallConstant = uint32(n) <= maxPrepaidBytes
		out.constant(n)
	case opI64Const:
		out.bytes(opcode)
		out.bytes(in.leb(10)...)
	case opF32Const:
		out.bytes(opcode)
		out.bytes(in.take(4)...)
	case opF64Const:
		out.bytes(opcode)
		out.bytes(in.take(8)...)
	case opRefNull:
		out.bytes(opcode, in.valueType())
	case opRefFunc:
		out.op(opGlobalGet, f.reference(in.index("function", len(f.functions))))
	case opBulk:
		f.bulk(in.u32(), afterSmallConstant)
	case opVector:
		f.vector(in.u32())
	default:
		out.bytes(opcode)
		if opcode >= opFirstAccess && opcode <= opLastAccess {
			f.copyAccess()
		} else if opcode < opFirstNumeric || opcode > opLastNumeric {
			unsupported(instructionName(opcode))
		}
	}
}

func (f *function) copyBlockType() {
	switch next := f.in; {
	case next.byte() == blockEmpty:
		f.out.bytes(f.in.byte())
	case f.in.rest[0]&0xc0 == 0x40: // a negative number of one byte
		f.out.bytes(f.in.valueType())
	default:
		f.out.i32(int32(f.in.index("type", len(f.types))))
	}
}

func (f *function) call(opcode byte) {
	if opcode == opCall || opcode == opReturnCall {
		f.out.op(opcode, f.moved(f.in.index("function", len(f.functions))))
		return
	}
	f.out.op(opcode, f.in.index("type", len(f.types)))
	f.out.u32(f.in.u32())
}

func (f *function) memoryIndex() uint32 {
	if f.Memory == nil {
		refuse("it uses a memory and has none")
	}
	return f.in.index("memory", 1)
}

// copyAccess copies the alignment and offset of a load or store.
func (f *function) copyAccess() {
	const maxAlignment = 4
	alignment := f.in.u32()
	if alignment > maxAlignment {
		unsupported("more than one memory, or an odd alignment")
	}
	f.out.u32(alignment)
	f.out.u32(f.in.u32())
}

func (f *function) bulk(instruction uint32, afterSmallConstant bool) {
	var immediates []uint32
	switch instruction {
	case bulkMemoryCopy, bulkMemoryFill:
		standIn := uint32(addedFill)
		if immediates = append(immediates, f.memoryIndex()); instruction == bulkMemoryCopy {
			standIn, immediates = addedCopy, append(immediates, f.memoryIndex())
		}
		if !afterSmallConstant {
			f.out.op(opCall, f.addedFunction(standIn))
			return
		}
		f.region.instructions += maxPrepaidBytes / 32
	case bulkMemoryInit:
		f.payByLength()
		immediates = []uint32{f.in.u32(), f.memoryIndex()}
	case bulkDataDrop, bulkElemDrop:
		f.taint()
		immediates = []uint32{f.in.u32()}
	case bulkTableInit, bulkTableCopy:
		f.taint()
		f.payByLength()
		immediates = []uint32{f.in.u32(), f.in.u32()}
	case bulkTableGrow, bulkTableFill:
		f.taint()
		f.payByLength()
		immediates = []uint32{f.in.u32()}
	case bulkTableSize:
		immediates = []uint32{f.in.u32()}
	default:
		if instruction > bulkLastTruncation {
			unsupported(fmt.Sprintf("instruction 0xfc %d", instruction))
		}
	}
	f.out.op(opBulk, instruction)
	for _, immediate := range immediates {
		f.out.u32(immediate)
	}
}

func (f *function) vector(instruction uint32) {
	f.out.op(opVector, instruction)
	switch {
	case instruction > vectorLast:
		unsupported(fmt.Sprintf("instruction 0xfd %d (relaxed SIMD)", instruction))
	case slices.Contains(vectorGaps, byte(instruction)):
		unsupported(fmt.Sprintf("instruction 0xfd %d", instruction))
	case instruction <= vectorStore, instruction == vectorLoad32Zero, instruction == vectorLoad64Zero:
		f.copyAccess()
	case instruction == vectorConst, instruction == vectorShuffle:
		f.out.bytes(f.in.take(16)...)
	case instruction >= vectorFirstLane && instruction <= vectorLastLane:
		f.out.bytes(f.in.byte())
	case instruction >= vectorFirstLaneAccess && instruction <= vectorLastLaneAccess:
		f.copyAccess()
		f.out.bytes(f.in.byte())
	}
}
