package hookcell

import "strconv"

// Value is a place in the delivery, which may hold nothing. Reading a value
// of another type than asked for gives the zero value. Only [Value.Text] and
// [Value.JSON] allocate, as long as pointers and strings are of ordinary length.
type Value struct {
	host host
	// The pointer is root+parent+leaf. It is joined on the stack at each read.
	root, parent, leaf string
}

// Type is the JSON type of a [Value].
type Type int

// The types of a value.
const (
	Absent Type = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// format selects one of the host's two getters.
type format bool

const (
	asJSON format = false
	asText format = true
)

// scratch is stack space for a pointer or a short value.
type scratch [128]byte

// Get addresses a part of the value with an RFC 6901 pointer.
func (v Value) Get(pointer string) Value {
	return Value{host: v.host, root: v.root, parent: v.parent + v.leaf, leaf: pointer}
}

// Items yields the elements of an array, for use with range.
func (v Value) Items(yield func(Value) bool) {
	for i := 0; ; i++ {
		item := v.Get("/" + strconv.Itoa(i))
		if !item.Exists() || !yield(item) {
			return
		}
	}
}

// Exists reports whether there is a value here, even null.
func (v Value) Exists() bool { return v.fill(asJSON, nil) >= 0 }

// Type tells the value's type without fetching the value.
func (v Value) Type() Type {
	var first [1]byte
	if v.fill(asJSON, first[:]) < 0 {
		return Absent
	}
	switch first[0] {
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Is reports whether the value is one of the given strings.
func (v Value) Is(options ...string) bool {
	var buf scratch
	text, ok := v.read(asText, buf[:])
	for _, option := range options {
		if ok && string(text) == option {
			return true
		}
	}
	return false
}

// SameText reports whether both values are strings, and equal.
func (v Value) SameText(other Value) bool {
	var bufA, bufB scratch
	a, okA := v.read(asText, bufA[:])
	b, okB := other.read(asText, bufB[:])
	return okA && okB && string(a) == string(b)
}

// Text returns a string value.
func (v Value) Text() string {
	var buf scratch
	text, _ := v.read(asText, buf[:])
	return string(text)
}

// Bool reports whether the value is true.
func (v Value) Bool() bool {
	var first [1]byte
	return v.fill(asJSON, first[:]) > 0 && first[0] == 't'
}

// Int returns an integer exactly as sent. A number with a fraction or an
// exponent, or one that an int64 cannot hold, gives 0 and false.
func (v Value) Int() (n int64, ok bool) {
	var buf scratch
	digits, _ := v.read(asJSON, buf[:])
	n, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// Float returns the float64 nearest to a number.
func (v Value) Float() (f float64, ok bool) {
	var buf scratch
	digits, _ := v.read(asJSON, buf[:])
	f, err := strconv.ParseFloat(string(digits), 64)
	return f, err == nil
}

// JSON returns the value's JSON text as sent, or "" if it is absent.
func (v Value) JSON() string {
	var buf scratch
	text, _ := v.read(asJSON, buf[:])
	return string(text)
}

// read fetches the whole value, into buf if it fits.
func (v Value) read(as format, buf []byte) (value []byte, ok bool) {
	size := v.fill(as, buf)
	if size < 0 {
		return nil, false
	}
	if size > len(buf) {
		buf = make([]byte, size)
		v.fill(as, buf)
	}
	return buf[:size], true
}

// fill copies as much of the value as fits and returns its full size, which
// is negative if there is none.
func (v Value) fill(as format, buf []byte) int {
	var space scratch
	pointer := append(append(append(space[:0], v.root...), v.parent...), v.leaf...)
	return v.host.get(as, pointer, buf)
}
