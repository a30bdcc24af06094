// Package sandbox runs untrusted rules. A module is metered and compiled once,
// initialised once, and put back to that state before every call. A call can
// always be stopped, and reaches nothing but its delivery, its config and the
// capabilities it is handed. docs/abi.md describes what the module sees.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/units"
)

// Call is one run of a rule. Only Document is required.
type Call struct {
	Document *document.Document
	// Config is the rule's config. Nil reads as {}.
	Config *document.Payload
	// Timeout and Memory replace the engine's [Limits] unless they are zero.
	// The timeout counts time spent running, not waiting.
	Timeout time.Duration
	Memory  units.Bytes
	// Capabilities is nil if none is granted.
	Capabilities Capabilities
	// Trace, if set, is emptied and then filled with what the rule reads.
	Trace *Trace
}

// Result is what a rule answered.
type Result struct {
	// Answer is valid JSON of any type, or nil for null.
	Answer []byte
	Logs   []Log
	// Pure says that the call used no wall clock, randomness, log, stdin or
	// capability, and that its trace is complete. Until the module is closed,
	// it then gives the same answer, under the same config and limits, to every
	// delivery that has the same values at [Trace.Reads].
	Pure bool
}

// Capabilities serves a rule's use of a capability. The request is valid JSON
// and may be kept. The text of an error is shown to the rule, unless the error
// wraps [ErrNotGranted] or [ErrUnavailable].
type Capabilities func(ctx context.Context, d *document.Document, name string, request json.RawMessage) (json.RawMessage, error)

var (
	// ErrNotGranted is what [Capabilities] return for a name they do not serve.
	ErrNotGranted = errors.New("not granted")
	// ErrUnavailable marks a passing fault of the host, such as a store error.
	// [Module.Run] stops the rule and returns it, so that it can be run again.
	ErrUnavailable = errors.New("unavailable")
	// ErrClosed says that the module or its engine has been closed.
	ErrClosed = errors.New("the module is closed")
)
