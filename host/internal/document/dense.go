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

// node is one value.
type node struct {
	span
	// children is a container's range of the index's nodes.
	children span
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
func (x *denseIndex) add(value, children span, key, tag uint32) bool {
	// Filling the node in place is twice as fast as building it and copying it.
	x.open = append(x.open, node{})
	n := &x.open[len(x.open)-1]
	n.span, n.children, n.key, n.tag = value, children, key, tag
	return len(x.open)+len(x.nodes) < maxDenseNodes
}

// close moves the children that were added since open had length base into nodes.
func (x *denseIndex) close(base int) (children span) {
	start := len(x.nodes)
	x.nodes = append(x.nodes, x.open[base:]...)
	x.open = x.open[:base]
	return newSpan(start, len(x.nodes))
}

func (x *denseIndex) lookup(data []byte, n *node, pointer string) (span, bool) {
	for pointer != "" {
		key, rest, ok := nextKey(pointer)
		if !ok {
			return span{}, false
		}
		pointer = rest
		children := x.nodes[n.children.start:n.children.end]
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
