package dispatch

import (
	"sync"
	"sync/atomic"
	"unique"

	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

const (
	// A call that read more, or longer values, is unlikely to repeat.
	maxCachedReads = 32
	maxCachedValue = 256
	keptFields     = 16
)

// nullCache remembers when one version of a rule answers null.
//
// A call starts from a pristine state and learns only what it reads. So if a
// pure call answered null, so does every call that finds the same values at the
// same pointers. What a rule reads next follows from what it has read, which
// makes its calls a decision tree.
type nullCache struct {
	limit atomic.Int64

	mu    sync.RWMutex
	root  *branch
	bytes int64
}

// branch is a read, or with no children the answer null.
type branch struct {
	pointer unique.Handle[string]
	// children is keyed by the JSON text found, which is empty if it was absent.
	children map[string]*branch
}

// null ends every path but an empty one.
var null = &branch{}

func (c *nullCache) holds(fields *fields) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for b := c.root; b != nil; {
		if b.children == nil {
			return true
		}
		value := fields.lookup(b.pointer)
		if len(value) > maxCachedValue {
			break
		}
		b = b.children[string(value)]
	}
	return false
}

// learn takes the reads of a pure call that answered null.
func (c *nullCache) learn(reads []sandbox.Read) {
	limit, cost := c.limit.Load(), int64(0)
	for i, read := range reads {
		if len(read.Value) > maxCachedValue || read.Pointer == "/deliveryId" || read.Pointer == "/receivedAt" {
			return
		}
		cost += branchCost(read, i == len(reads)-1)
	}
	if len(reads) > maxCachedReads || cost >= limit {
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.root == nil || c.bytes+cost > limit {
		c.root, c.bytes = &branch{}, 0
	}
	for i, b := 0, c.root; i < len(reads) && b != null; i++ {
		read, last := reads[i], i == len(reads)-1
		if b.children == nil {
			b.pointer, b.children = unique.Make(read.Pointer), map[string]*branch{}
		}
		next := b.children[string(read.Value)]
		if next == nil {
			if next = null; !last {
				next = &branch{}
			}
			b.children[string(read.Value)] = next
			c.bytes += branchCost(read, last)
		}
		b = next
	}
}

// branchCost estimates the memory that a read takes in the tree: an entry in a
// map and, unless it is the last, a map of its own.
func branchCost(read sandbox.Read, last bool) int64 {
	if last {
		return int64(64 + len(read.Value))
	}
	return int64(352 + len(read.Pointer) + len(read.Value))
}

// fields looks up one delivery for many rules, which mostly ask for the same few pointers.
type fields struct {
	doc *document.Document
	// count goes on past the number of lookups that are kept.
	count    int
	pointers [keptFields]unique.Handle[string]
	values   [keptFields][]byte
}

func (f *fields) lookup(pointer unique.Handle[string]) []byte {
	for i, seen := range f.pointers[:min(f.count, keptFields)] {
		if seen == pointer {
			return f.values[i]
		}
	}
	value, _ := f.doc.Lookup(pointer.Value())
	if f.count < keptFields {
		f.pointers[f.count], f.values[f.count] = pointer, value
	}
	f.count++
	return value
}

// teach has a cache learn the lookups so far as one call's, if all were kept.
func (f *fields) teach(cache *nullCache) {
	if f.count > keptFields {
		return
	}
	reads := make([]sandbox.Read, f.count)
	for i := range reads {
		reads[i] = sandbox.Read{Pointer: f.pointers[i].Value(), Value: f.values[i]}
	}
	cache.learn(reads)
}
