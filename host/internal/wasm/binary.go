package wasm

import (
	"encoding/binary"
	"fmt"
)

// refusal unwinds the parser or the rewriter. [catch] turns it into an error.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func unsupported(what string) { refuse("it uses %s, which the sandbox does not support", what) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		panic(r)
	}
}

// reader consumes the binary format, and refuses what is malformed.
type reader struct{ rest []byte }

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		refuse("it is cut short or damaged")
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte { return r.take(1)[0] }

// leb returns the bytes of an LEB128 number of at most maxBytes.
func (r *reader) leb(maxBytes int) []byte {
	n := 0
	for n < len(r.rest) && r.rest[n] >= 0x80 {
		n++
	}
	if n >= maxBytes {
		refuse("it holds a malformed number")
	}
	return r.take(uint32(n + 1))
}

func (r *reader) u32() uint32 {
	n, _ := binary.Uvarint(r.leb(5))
	if n>>32 != 0 {
		refuse("it holds a malformed number")
	}
	return uint32(n)
}

func (r *reader) i32() int32 {
	encoded := r.leb(5)
	n, _ := binary.Uvarint(encoded)
	unused := 64 - 7*len(encoded)
	signed := int64(n) << unused >> unused
	if signed != int64(int32(signed)) {
		refuse("it holds a malformed number")
	}
	return int32(signed)
}

// sized reads bytes that follow their length.
func (r *reader) sized() []byte { return r.take(r.u32()) }

// count reads the length of a list, each of whose items takes at least a byte.
func (r *reader) count(what string, limit int) int {
	n := r.u32()
	if uint64(n) > uint64(len(r.rest)) {
		refuse("it is cut short or damaged")
	}
	checkLimit(what, int(n), limit)
	return int(n)
}

// index reads the number of one of the module's own n things. This is what
// keeps a module from naming anything that [Module.Meter] adds.
func (r *reader) index(what string, n int) uint32 {
	i := r.u32()
	if uint64(i) >= uint64(n) {
		refuse("it names %s %d, which does not exist", what, i)
	}
	return i
}

func checkLimit(what string, n, limit int) {
	if n > limit {
		refuse("it has %d %s; the limit is %d", n, what, limit)
	}
}

// writer produces the binary format, with numbers in their shortest form.
type writer []byte

func (w *writer) bytes(b ...byte) { *w = append(*w, b...) }

func (w *writer) u32(n uint32) { *w = binary.AppendUvarint(*w, uint64(n)) }

func (w *writer) i32(n int32) {
	for ; n < -64 || n >= 64; n >>= 7 {
		w.bytes(byte(n) | 0x80)
	}
	w.bytes(byte(n) & 0x7f)
}

// op writes an opcode and its index.
func (w *writer) op(opcode byte, index uint32) {
	w.bytes(opcode)
	w.u32(index)
}

func (w *writer) constant(n int32) {
	w.bytes(opI32Const)
	w.i32(n)
}

func (w *writer) sized(b []byte) {
	w.u32(uint32(len(b)))
	w.bytes(b...)
}

// list is the content of a section.
type list struct {
	count uint32
	items writer
}

// add counts an item, which the caller then writes.
func (l *list) add() *writer {
	l.count++
	return &l.items
}

func (w *writer) section(id byte, l list) {
	if l.count == 0 {
		return
	}
	var count writer
	count.u32(l.count)
	w.op(id, uint32(len(count)+len(l.items)))
	w.bytes(count...)
	w.bytes(l.items...)
}
