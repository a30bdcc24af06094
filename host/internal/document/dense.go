package document

import "sync"

const (
	// maxDenseNodes bounds the index at 1.5 MiB, which holds a typical payload of 2 MB.
	maxDenseNodes = 1 << 16
	// maxDenseKeys bounds the linear search of one object.
	maxDenseKeys = 256
	// maxDenseBytes keeps the length of every key within a [keyTag].
	maxDenseBytes = 1<<24 - 1
)

// node is one value. A container's children are nodes[first : first+count].
type node struct {
	span
	first, count uint32
	// key is the offset of a member's name, and tag its [keyTag].
	key, tag uint32
}

// keyTag tells most keys apart, and all keys of different lengths. For the
// empty key, first is the closing quote.
func keyTag(length int, first byte) uint32 { return uint32(length)<<8 | uint32(first) }

// denseIndex holds every value of a payload, with siblings side by side.
type denseIndex struct {
	nodes []node
	// open holds the children of the containers that the parser is inside.
	open []node
}

var denseIndexes = sync.Pool{New: func() any { return new(denseIndex) }}

func newDenseIndex() *denseIndex { return denseIndexes.Get().(*denseIndex) }

func (x *denseIndex) release() {
	x.nodes, x.open = x.nodes[:0], x.open[:0]
	denseIndexes.Put(x)
}

// add reports whether there is room for more.
func (x *denseIndex) add(n *node) bool {
	x.open = append(x.open, *n)
	return len(x.open)+len(x.nodes) < maxDenseNodes
}

// close gives a container the children that were added since open had length base.
func (x *denseIndex) close(container *node, base int) {
	container.first, container.count = uint32(len(x.nodes)), uint32(len(x.open)-base)
	x.nodes = append(x.nodes, x.open[base:]...)
	x.open = x.open[:base]
}

func (x *denseIndex) lookup(data []byte, n *node, pointer string) (span, bool) {
	for pointer != "" {
		key, rest, ok := nextKey(pointer)
		if !ok {
			return span{}, false
		}
		pointer = rest
		children := x.nodes[n.first : n.first+n.count]
		if data[n.start] == '{' {
			n = findMember(data, children, key)
		} else if i, ok := arrayIndex(key); ok && i < len(children) {
			n = &children[i]
		} else {
			n = nil
		}
		if n == nil {
			return span{}, false
		}
	}
	return n.span, true
}

func findMember(data []byte, members []node, key string) *node {
	if len(key) > maxDenseBytes {
		return nil
	}
	tag := keyTag(0, '"')
	if key != "" {
		tag = keyTag(len(key), key[0])
	}
	for i := len(members) - 1; i >= 0; i-- {
		if m := &members[i]; m.tag == tag && string(data[m.key:][:len(key)]) == key {
			return m
		}
	}
	return nil
}
