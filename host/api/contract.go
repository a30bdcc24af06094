package api

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// DefaultMaxInputBytes bounds an encoded input unless its contract says otherwise.
const DefaultMaxInputBytes = 4 << 20

// Contract says what an operation takes and gives, and who may call it.
type Contract struct {
	// Name is a dotted path such as "rules.add".
	Name string
	// Summary is one line without a full stop.
	Summary string
	// Description adds what a person or an agent must know to use it well.
	Description string
	// Example holds command lines for the CLI's help.
	Example string

	// Method defaults to POST.
	Method string
	// Path defaults to the name under /v1, with slashes for dots. Parameters are
	// written {field}. Within one method, a fixed segment cannot stand where
	// another path has a parameter.
	Path string
	// Status defaults to 201 for POST and to 200 otherwise.
	Status int

	// Scope is what the caller's token must hold, and may name a parameter of
	// the path. If empty, any valid token will do.
	Scope Scope
	// Errors declares the failures beyond [CommonErrors]. Any other error
	// reaches the caller as [ErrInternal].
	Errors []*Error
	// Agent offers the operation as an MCP tool.
	Agent bool
	// Published operations are served to the callers of entrypoints, on their
	// listener, and nowhere else.
	Published bool
	// Destructive operations need --yes on the CLI and confirm over MCP.
	Destructive bool
	// ReadOnly operations change nothing, so they are not audited and ignore
	// idempotency keys. GET implies it.
	ReadOnly bool
	// Secret says that the output holds a credential, which is never stored
	// for replay.
	Secret bool
	// MaxInputBytes defaults to [DefaultMaxInputBytes]. Base64 makes a []byte
	// a third longer.
	MaxInputBytes int64

	// Input, Output and Streams follow from the operation's type.
	Input, Output reflect.Type
	Streams       bool
}

// Operation is a contract that answers an I with one O.
type Operation[I, O any] struct{ *Contract }

// Stream is a contract that answers an I with a series of O. If I embeds
// [Tail], the series is a feed in which every value counts. Otherwise the last
// value is the result, and those before it may report [Progress].
type Stream[I, O any] struct{ *Contract }

// Tail is embedded in the input of a feed, whose values implement [Event].
type Tail struct {
	After  string `json:"after,omitempty" doc:"Start after the event with this id"`
	Follow bool   `json:"follow,omitempty" doc:"Keep waiting for new events"`
}

// Position lets the client and the server resume any input that embeds t.
func (t *Tail) Position() *Tail { return t }

// Event is a value of a feed.
type Event interface {
	// EventID is the [Tail.After] that resumes the feed behind this value.
	EventID() string
}

// Progress is a value of a stream that tells how far the work is.
type Progress interface {
	// Progress returns a total of zero if it is unknown.
	Progress() (done, total int64)
}

// Feed reports whether c is a stream whose input embeds [Tail].
func (c *Contract) Feed() bool {
	return c.Streams && reflect.PointerTo(c.Input).Implements(reflect.TypeFor[interface{ Position() *Tail }]())
}

// AlwaysStreams reports whether HTTP answers with server-sent events whatever
// the request accepts. Other streams collapse to their last value by default.
func (c *Contract) AlwaysStreams() bool {
	return c.Feed() || c.Streams && strings.HasSuffix(c.Path, "/stream")
}

// HasBody reports whether the input travels in the body rather than the query.
func (c *Contract) HasBody() bool {
	return c.Method != http.MethodGet && c.Method != http.MethodDelete
}

// PathParams returns the names of the input fields that the path carries.
func (c *Contract) PathParams() []string {
	var names []string
	for segment := range strings.SplitSeq(c.Path, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok {
			names = append(names, strings.TrimSuffix(name, "}"))
		}
	}
	return names
}

var contracts []*Contract

// Contracts returns the contract of every operation, sorted by name.
func Contracts() []*Contract {
	return slices.SortedFunc(slices.Values(contracts), func(a, b *Contract) int { return cmp.Compare(a.Name, b.Name) })
}

// NewOperation fills in the defaults of c without adding it to [Contracts].
func NewOperation[I, O any](c Contract) Operation[I, O] {
	c.Input, c.Output = reflect.TypeFor[I](), reflect.TypeFor[O]()
	c.Method = cmp.Or(c.Method, http.MethodPost)
	c.Path = cmp.Or(c.Path, "/v1/"+strings.ReplaceAll(c.Name, ".", "/"))
	c.MaxInputBytes = cmp.Or(c.MaxInputBytes, DefaultMaxInputBytes)
	c.ReadOnly = c.ReadOnly || c.Method == http.MethodGet
	if c.Method == http.MethodPost && !c.Streams {
		c.Status = cmp.Or(c.Status, http.StatusCreated)
	}
	c.Status = cmp.Or(c.Status, http.StatusOK)
	return Operation[I, O]{&c}
}

// NewStream is [NewOperation] for a stream.
func NewStream[I, O any](c Contract) Stream[I, O] {
	c.Streams = true
	return Stream[I, O](NewOperation[I, O](c))
}

func define[I, O any](c Contract) Operation[I, O] {
	op := NewOperation[I, O](c)
	contracts = append(contracts, op.Contract)
	return op
}

func defineStream[I, O any](c Contract) Stream[I, O] {
	c.Streams = true
	return Stream[I, O](define[I, O](c))
}
