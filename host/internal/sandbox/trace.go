package sandbox

import "strings"

// Bounds on a trace.
const (
	MaxTraceReads        = 4096
	maxTracePointerBytes = 1024
	maxInternedPointers  = 256
)

// Trace records what a call reads, in order; a pointer read twice in a row is
// recorded once. One trace can serve many calls, one at a time, and then costs
// no allocation.
type Trace struct {
	// Reads are those of the delivery: each value is what
	// [document.Document.Lookup] gives for its pointer.
	Reads []Read
	// Config holds the reads at or below /config.
	Config []Read
	// Truncated says that some reads were too many or too long to record.
	Truncated bool

	pointers map[string]string
}

// Read is one lookup.
type Read struct {
	// Pointer may be kept.
	Pointer string
	// Value is JSON text, or nil if absent. It is a part of the payload, so it
	// must be copied to outlive that.
	Value []byte
}

func (t *Trace) reset() { t.Reads, t.Config, t.Truncated = t.Reads[:0], t.Config[:0], false }

func (t *Trace) record(reads *[]Read, pointer string, value []byte) {
	n := len(*reads)
	switch {
	case n > 0 && (*reads)[n-1].Pointer == pointer:
	case n == MaxTraceReads || len(pointer) > maxTracePointerBytes:
		t.Truncated = true
	case n < cap(*reads) && (*reads)[:n+1][n].Pointer == pointer:
		// The last call read the same at this point, as it mostly does.
		*reads = (*reads)[:n+1]
		(*reads)[n].Value = value
	default:
		*reads = append(*reads, Read{t.intern(pointer), value})
	}
}

// intern copies a pointer out of the guest's memory.
func (t *Trace) intern(pointer string) string {
	kept, found := t.pointers[pointer]
	if !found {
		if t.pointers == nil || len(t.pointers) == maxInternedPointers {
			t.pointers = map[string]string{}
		}
		kept = strings.Clone(pointer)
		t.pointers[kept] = kept
	}
	return kept
}
