package wasm

// copyConstant copies a constant expression, and returns its value if that is an i32.
func (m *Module) copyConstant(r *reader, w *writer) int32 {
	const maxInstructions = 64
	var stack [maxInstructions + 1]int32
	top := 0
	for range maxInstructions {
		opcode := r.byte()
		w.bytes(opcode)
		var value int32
		switch opcode {
		case opEnd:
			if top != 1 {
				refuse("it holds a malformed constant")
			}
			return stack[top]
		case opI32Const:
			value = r.i32()
			w.i32(value)
		case opI64Const:
			w.bytes(r.leb(10)...)
		case opF32Const:
			w.bytes(r.take(4)...)
		case opF64Const:
			w.bytes(r.take(8)...)
		case opRefNull:
			w.bytes(r.valueType())
		case opRefFunc:
			w.u32(m.moved(r.index("function", len(m.functions))))
		case opGlobalGet:
			index := r.index("global", len(m.globals))
			value = m.globals[index].initial
			w.u32(index)
		case opVector:
			if r.u32() != vectorConst {
				refuse("it holds a malformed constant")
			}
			w.u32(vectorConst)
			w.bytes(r.take(16)...)
		case opI32Add, opI32Sub, opI32Mul, opI64Add, opI64Sub, opI64Mul:
			if top -= 2; top < 0 {
				refuse("it holds a malformed constant")
			}
			switch a, b := stack[top+1], stack[top+2]; opcode {
			case opI32Add:
				value = a + b
			case opI32Sub:
				value = a - b
			case opI32Mul:
				value = a * b
			}
		default:
			refuse("it uses %s in a constant", instructionName(opcode))
		}
		top++
		stack[top] = value
	}
	refuse("it has a constant of more than %d instructions", maxInstructions)
	return 0
}

// readElements copies an element segment and returns its length.
func (m *Module) readElements(r *reader) int {
	const notActive, namesTable, expressions = 1, 2, 4
	w := m.elements.add()
	flags := r.index("element segment kind", 8)
	w.u32(flags)
	if flags&notActive == 0 {
		if flags&namesTable != 0 {
			w.u32(r.index("table", int(m.tables.count)))
		}
		m.copyConstant(r, w)
	}
	switch {
	case flags&(notActive|namesTable) == 0:
	case flags&expressions != 0:
		w.bytes(r.valueType())
	default:
		w.bytes(r.byte())
	}
	n := r.count("table elements", maxElements)
	w.u32(uint32(n))
	for range n {
		if flags&expressions != 0 {
			m.copyConstant(r, w)
		} else {
			w.u32(m.moved(r.index("function", len(m.functions))))
		}
	}
	return n
}

// readData moves an active segment to m.Data. An empty one keeps its index,
// since that is all that instantiation leaves of an active segment.
func (m *Module) readData(r *reader) {
	const passive, namesMemory = 1, 2
	w := m.passiveData.add()
	w.bytes(passive)
	switch r.index("data segment kind", 3) {
	case passive:
		w.sized(r.sized())
		return
	case namesMemory:
		r.index("memory", 1)
	}
	// The offset is only needed as a number.
	kept := len(*w)
	segment := Segment{Offset: uint32(m.copyConstant(r, w)), Bytes: r.sized()}
	*w = append((*w)[:kept], 0)
	if m.Memory == nil || uint64(segment.Offset)+uint64(len(segment.Bytes)) > uint64(m.Memory.Min)*PageSize {
		refuse("it has data that lies outside its memory")
	}
	m.Data = append(m.Data, segment)
}
