package wasm

import "fmt"

const (
	typeFunction = 0x60
	blockEmpty   = 0x40
)

const (
	opUnreachable        = 0x00
	opNop                = 0x01
	opBlock              = 0x02
	opLoop               = 0x03
	opIf                 = 0x04
	opElse               = 0x05
	opEnd                = 0x0b
	opBr                 = 0x0c
	opBrIf               = 0x0d
	opBrTable            = 0x0e
	opReturn             = 0x0f
	opCall               = 0x10
	opCallIndirect       = 0x11
	opReturnCall         = 0x12
	opReturnCallIndirect = 0x13
	opDrop               = 0x1a
	opSelect             = 0x1b
	opSelectTyped        = 0x1c
	opLocalGet           = 0x20
	opLocalSet           = 0x21
	opLocalTee           = 0x22
	opGlobalGet          = 0x23
	opGlobalSet          = 0x24
	opTableGet           = 0x25
	opTableSet           = 0x26
	opFirstAccess        = 0x28 // i32.load
	opLastAccess         = 0x3e // i64.store32
	opMemorySize         = 0x3f
	opMemoryGrow         = 0x40
	opI32Const           = 0x41
	opI64Const           = 0x42
	opF32Const           = 0x43
	opF64Const           = 0x44
	opFirstNumeric       = 0x45 // i32.eqz
	opI32LtS             = 0x48
	opI32GtU             = 0x4b
	opI32Add             = 0x6a
	opI32Sub             = 0x6b
	opI32Mul             = 0x6c
	opI32ShrU            = 0x76
	opI64Add             = 0x7c
	opI64Sub             = 0x7d
	opI64Mul             = 0x7e
	opLastNumeric        = 0xc4 // i64.extend32_s
	opRefNull            = 0xd0
	opRefIsNull          = 0xd1
	opRefFunc            = 0xd2
	opBulk               = 0xfc
	opVector             = 0xfd
)

// The instructions that follow opBulk.
const (
	bulkLastTruncation = 7 + iota // i64.trunc_sat_f64_u
	bulkMemoryInit
	bulkDataDrop
	bulkMemoryCopy
	bulkMemoryFill
	bulkTableInit
	bulkElemDrop
	bulkTableCopy
	bulkTableGrow
	bulkTableSize
	bulkTableFill
)

// The instructions that follow opVector and have immediates.
const (
	vectorStore           = 0x0b // the loads come before it
	vectorConst           = 0x0c
	vectorShuffle         = 0x0d
	vectorFirstLane       = 0x15
	vectorLastLane        = 0x22
	vectorFirstLaneAccess = 0x54
	vectorLastLaneAccess  = 0x5b
	vectorLoad32Zero      = 0x5c
	vectorLoad64Zero      = 0x5d
	vectorLast            = 0xff
)

// vectorGaps are the numbers up to vectorLast that name no instruction.
var vectorGaps = []byte{
	0x9a, 0xa2, 0xa5, 0xa6, 0xaf, 0xb0, 0xb2, 0xb3, 0xb4, 0xbb, 0xc2, 0xc5, 0xc6, 0xcf, 0xd0, 0xd2, 0xd3, 0xd4, 0xe2, 0xee,
}

const (
	featureExceptions = "exception handling"
	featureGC         = "garbage collection or typed references"
	featureThreads    = "threads"
)

var refusedInstructions = map[byte]string{
	0x06: "try (" + featureExceptions + ")",
	0x07: "catch (" + featureExceptions + ")",
	0x08: "throw (" + featureExceptions + ")",
	0x09: "rethrow (" + featureExceptions + ")",
	0x0a: "throw_ref (" + featureExceptions + ")",
	0x18: "delegate (" + featureExceptions + ")",
	0x19: "catch_all (" + featureExceptions + ")",
	0x1f: "try_table (" + featureExceptions + ")",
	0x14: "call_ref (typed references)",
	0x15: "return_call_ref (typed references)",
	0xd3: "ref.eq (garbage collection)",
	0xd4: "ref.as_non_null (typed references)",
	0xd5: "br_on_null (typed references)",
	0xd6: "br_on_non_null (typed references)",
	0xfb: "struct and array instructions (garbage collection)",
	0xfe: "atomic instructions (" + featureThreads + ")",
}

func instructionName(opcode byte) string {
	if name, known := refusedInstructions[opcode]; known {
		return name
	}
	return fmt.Sprintf("instruction 0x%02x", opcode)
}
