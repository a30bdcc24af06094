package document

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unicode/utf8"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 1000

// Why [Parse] refuses a text. Match them with [errors.Is].
var (
	ErrSyntax      = errors.New("not valid JSON")
	ErrInvalidUTF8 = errors.New("not valid UTF-8")
	ErrTooDeep     = fmt.Errorf("nested more than %d levels deep", MaxDepth)
	ErrNotLossless = errors.New("not lossless JSON: a number is too large for a double")
	ErrTooLarge    = errors.New("larger than 2 GiB")
)

// span is a range of a text.
type span struct{ start, end uint32 }

func newSpan(start, end int) span { return span{uint32(start), uint32(end)} }

func (s span) of(text []byte) []byte { return text[s.start:s.end:s.end] }

// Payload is a valid JSON text with its index. It is safe for concurrent lookups.
//
// An ordinary payload has a dense index, which the parser fills with every
// value. A payload too large, wide or odd for that has a sparse one, which
// lookups build as they go.
type Payload struct {
	data   []byte
	root   node
	dense  *denseIndex
	sparse func() *sparseIndex
}

// Parse checks and indexes one JSON value of any type. The payload keeps data,
// which must not change while it is in use.
func Parse(data []byte) (*Payload, error) {
	if len(data) > math.MaxInt32 {
		return nil, ErrTooLarge
	}
	if !utf8.Valid(data) {
		return nil, ErrInvalidUTF8
	}
	index := newDenseIndex()
	p := parser{data: data, index: index, indexing: len(data) <= maxDenseBytes}
	root, err := p.parse()
	if err != nil {
		index.release()
		return nil, err
	}
	if p.indexing {
		return &Payload{data: data, root: root, dense: index}, nil
	}
	index.release()
	sparse := sync.OnceValue(func() *sparseIndex { return newSparseIndex(data) })
	return &Payload{data: data, root: root, sparse: sparse}, nil
}

// Bytes returns the text that was parsed.
func (p *Payload) Bytes() []byte { return p.data }

// Release lets a later [Parse] reuse the index. It is optional, and the payload
// must not be used afterwards.
func (p *Payload) Release() {
	if p.dense != nil {
		p.dense.release()
	}
	*p = Payload{}
}

// Lookup returns the JSON text at a pointer, which the caller must not change.
// A malformed pointer finds nothing.
func (p *Payload) Lookup(pointer string) (raw []byte, found bool) {
	value := p.root.span
	switch {
	case pointer == "":
		found = true
	case pointer[0] != '/':
	case p.dense != nil:
		value, found = p.dense.lookup(p.data, &p.root, pointer)
	default:
		value, found = p.sparse().lookup(int(value.start), pointer)
	}
	if !found {
		return nil, false
	}
	return value.of(p.data), true
}
