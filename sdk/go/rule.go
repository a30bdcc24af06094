// Package hookcell is the Go SDK for hookcell rules. A rule is a main package
// that registers one function:
//
//	func init() { hookcell.Handle(triage) }
//	func main() {}
//
//	func triage(d hookcell.Delivery) (*hookcell.Session, error) {
//		if !d.Payload("/action").Is("opened") {
//			return nil, nil
//		}
//		return &hookcell.Session{ /* … */ }, nil
//	}
//
// Build it with "hookcell rules build", or by hand:
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o rule.wasm
//
// On any other platform the package offers [Test], so "go test" runs a rule
// with no WebAssembly involved.
//
// Test the fields that repeat (event, action, repository) before those that
// do not: the host skips a rule that already said no to the same values.
package hookcell

// Rule decides what a delivery deserves: a session, or nil for nothing. An
// error is recorded as the rule's failure on that delivery.
type Rule func(Delivery) (*Session, error)

var registered Rule //nolint:unused // Only a WebAssembly build reads it.

// Handle makes rule the module's rule. Call it from init: main never runs.
// Every delivery finds package variables as init left them.
func Handle(rule Rule) { registered = rule }

// Delivery is the event a rule is called with. Its fields stay in the host
// until a method of [Value] fetches them.
type Delivery struct{ host host }

// Get addresses the whole delivery with an RFC 6901 pointer.
func (d Delivery) Get(pointer string) Value { return Value{host: d.host, leaf: pointer} }

// Payload addresses the provider's JSON, as in Payload("/repository/name").
func (d Delivery) Payload(pointer string) Value {
	return Value{host: d.host, root: "/event/payload", leaf: pointer}
}

// Config addresses the config the rule was added with.
func (d Delivery) Config(pointer string) Value {
	return Value{host: d.host, root: "/config", leaf: pointer}
}

// Kind is the provider, such as "github".
func (d Delivery) Kind() Value { return d.Get("/kind") }

// Source is the configured endpoint that took the delivery.
func (d Delivery) Source() Value { return d.Get("/source") }

// ID is the provider's delivery id, which a retry repeats.
func (d Delivery) ID() Value { return d.Get("/deliveryId") }

// ReceivedAt is the time of receipt in Unix milliseconds.
func (d Delivery) ReceivedAt() Value { return d.Get("/receivedAt") }

// Event is the event's name, such as "pull_request".
func (d Delivery) Event() Value { return d.Get("/event/name") }

// Level is the severity of a log line.
type Level int32

// The levels of a rule's log.
const (
	Debug Level = iota
	Info
	Warn
	Error
)

// Log writes a line to the rule's log.
func (d Delivery) Log(level Level, message string) { d.host.log(level, message) }

// What the host's call function returns.
const (
	callDone       = 0
	callNotGranted = -1
	callFailed     = -2
)

// Call uses a capability. The request is JSON text (see [Quote]). The result
// is readable until the next Call. The error is a [*CallError].
func (d Delivery) Call(capability, request string) (Value, error) {
	result := d.Get("/result")
	status := d.host.call(capability, request)
	if status == callDone {
		return result, nil
	}
	return result, &CallError{Capability: capability, Granted: status != callNotGranted, Message: result.Text()}
}

// CallError says why a capability gave no result.
type CallError struct {
	Capability string
	// Granted is false when the operator has not given the rule the capability.
	Granted bool
	Message string
}

func (e *CallError) Error() string {
	if !e.Granted {
		return "capability " + e.Capability + " is not granted"
	}
	return "capability " + e.Capability + " failed: " + e.Message
}
