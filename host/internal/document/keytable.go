package document

import (
	"bytes"
	"hash/maphash"
)

// keyTable is an open-addressed hash set of the offsets of keys; 0 is a free
// slot. It takes a tenth of the memory of a map from strings.
type keyTable struct {
	slots []uint32
	used  int
}

var keySeed = maphash.MakeSeed()

// slot returns the slot that holds key, or the free one where it belongs.
func (t *keyTable) slot(data, key []byte) *uint32 {
	mask := uint64(len(t.slots) - 1)
	for i := maphash.Bytes(keySeed, key); ; i++ {
		if slot := &t.slots[i&mask]; *slot == 0 || bytes.Equal(keyAt(data, int(*slot)), key) {
			return slot
		}
	}
}

func (t *keyTable) put(data []byte, offset uint32) {
	slot := t.slot(data, keyAt(data, int(offset)))
	if *slot == 0 {
		t.used++
	}
	*slot = offset
	if t.used > len(t.slots)*3/4 {
		t.grow(data)
	}
}

func (t *keyTable) grow(data []byte) {
	full := t.slots
	t.slots = make([]uint32, 2*len(full))
	mask := uint64(len(t.slots) - 1)
	for _, offset := range full {
		if offset == 0 {
			continue
		}
		// The keys are known to differ, so none need be compared.
		i := maphash.Bytes(keySeed, keyAt(data, int(offset)))
		for t.slots[i&mask] != 0 {
			i++
		}
		t.slots[i&mask] = offset
	}
}
