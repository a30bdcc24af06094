package document

import (
	"cmp"
	"slices"
	"sync"
)

// stride is about the most text that one step of a sparse lookup reads. The
// index has about one entry for each stride of the payload.
const stride = 192

const blockSize = 1024

// sparseIndex finds values in a valid text by reading it, with shortcuts.
//
// A value is heavy if it has a stride of text outside the heavy values within
// it. Heavy values are jumped over, and a heavy container gets a table of its
// children when a lookup first enters it.
type sparseIndex struct {
	data  []byte
	heavy []span // by start
	// blocks counts the heavy values that start before each block of the text.
	blocks []uint32

	mu      sync.Mutex
	arrays  map[int][]mark
	objects map[int]*keyTable
}

// mark is the offset of an array's element.
type mark struct{ element, offset uint32 }

func newSparseIndex(data []byte) *sparseIndex {
	x := &sparseIndex{data: data, arrays: map[int][]mark{}, objects: map[int]*keyTable{}}
	type container struct{ start, jumpedBefore int }
	var open []container
	jumped := 0 // bytes so far that lie in heavy values
	for i := 0; i < len(data); {
		value := container{i, jumped}
		switch data[i] {
		case '{', '[':
			open = append(open, value)
			i++
			continue
		case '}', ']':
			value, open = open[len(open)-1], open[:len(open)-1]
			i++
		case ',', ':', ' ', '\n', '\r', '\t':
			i++
			continue
		case '"':
			i = scanString(data, i+1)
		default:
			i = skipScalar(data, i)
		}
		if own := i - value.start - (jumped - value.jumpedBefore); own >= stride {
			x.heavy = append(x.heavy, newSpan(value.start, i))
			jumped += own
		}
	}
	slices.SortFunc(x.heavy, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	x.blocks = make([]uint32, len(data)/blockSize+2)
	for _, value := range x.heavy {
		x.blocks[value.start/blockSize+1]++
	}
	for i := 1; i < len(x.blocks); i++ {
		x.blocks[i] += x.blocks[i-1]
	}
	return x
}

// heavyFrom returns the heavy values that start at offset or later.
func (x *sparseIndex) heavyFrom(offset int) []span {
	heavy := x.heavy[x.blocks[offset/blockSize]:]
	for len(heavy) > 0 && int(heavy[0].start) < offset {
		heavy = heavy[1:]
	}
	return heavy
}

func (x *sparseIndex) cursorAt(offset int) cursor { return cursor{x, offset, x.heavyFrom(offset)} }

func (x *sparseIndex) lookup(root int, pointer string) (span, bool) {
	c := x.cursorAt(root)
	for pointer != "" {
		key, rest, found := nextKey(pointer)
		switch {
		case !found:
		case x.data[c.offset] == '{':
			found = x.member(&c, key)
		case x.data[c.offset] == '[':
			found = x.element(&c, key)
		default:
			found = false
		}
		if !found {
			return span{}, false
		}
		pointer = rest
	}
	start := c.offset
	c.skipValue()
	return newSpan(start, c.offset), true
}

// element moves the cursor from an array to one of its elements.
func (x *sparseIndex) element(c *cursor, key string) bool {
	want, found := arrayIndex(key)
	if !found {
		return false
	}
	at := 0
	if c.atHeavy() {
		marks := x.marks(*c)
		after, _ := slices.BinarySearchFunc(marks, want+1, func(m mark, element int) int { return int(m.element) - element })
		if after == 0 {
			return false
		}
		at, *c = int(marks[after-1].element), x.cursorAt(int(marks[after-1].offset))
	} else {
		found = c.enter()
	}
	for ; found && at < want; at++ {
		found = c.next()
	}
	return found
}

// marks returns the first element of the array at c, and one for each stride after it.
func (x *sparseIndex) marks(c cursor) []mark {
	x.mu.Lock()
	defer x.mu.Unlock()
	array := c.offset
	marks, built := x.arrays[array]
	if built {
		return marks
	}
	due := 0
	for element, more := 0, c.enter(); more; element, more = element+1, c.next() {
		if c.offset >= due {
			marks = append(marks, mark{uint32(element), uint32(c.offset)})
			due = c.offset + stride
		}
	}
	x.arrays[array] = marks
	return marks
}

// member moves the cursor from an object to the value of its last member named key.
func (x *sparseIndex) member(c *cursor, key string) bool {
	last := 0
	if c.atHeavy() {
		last = int(*x.keys(*c).slot(x.data, []byte(key)))
	} else {
		for more := c.enter(); more; more = c.nextKey() {
			if string(keyAt(x.data, c.offset)) == key {
				last = c.offset
			}
		}
	}
	if last == 0 {
		return false
	}
	*c = x.cursorAt(last)
	return c.next()
}

func keyAt(data []byte, offset int) []byte {
	var scratch []byte
	return Text(data[offset:scanString(data, offset+1)], &scratch)
}

// keys returns the table of the object at c.
func (x *sparseIndex) keys(c cursor) *keyTable {
	x.mu.Lock()
	defer x.mu.Unlock()
	object := c.offset
	table := x.objects[object]
	if table == nil {
		table = &keyTable{slots: make([]uint32, 16)}
		for more := c.enter(); more; more = c.nextKey() {
			table.put(x.data, uint32(c.offset))
		}
		x.objects[object] = table
	}
	return table
}
