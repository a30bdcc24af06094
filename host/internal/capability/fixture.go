package capability

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/hookcell/hookcell/host/internal/document"
)

// Recorded is a prepared reply to one use of a capability.
type Recorded struct {
	Name string `json:"name"`
	// Request, if given, holds members that the rule's request must have.
	Request json.RawMessage `json:"request,omitempty"`
	// Result defaults to {}. With an Error, the use fails instead.
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// Fixture stands in for the capabilities during one run of a rule that must
// change nothing and send nothing. The zero value fails every use.
type Fixture struct {
	// Calls are tried in order. One that has replied gives way to any later
	// match, so the same request can get a sequence of replies.
	Calls []Recorded

	used    map[int]bool
	inexact bool
}

// Inexact reports whether the rule used a capability, so that a live run might
// have gone otherwise.
func (f *Fixture) Inexact() bool { return f.inexact }

// Call is a [sandbox.Capabilities].
func (f *Fixture) Call(_ context.Context, _ *document.Document, name string, request json.RawMessage) (json.RawMessage, error) {
	f.inexact = true
	match := -1
	for i, recorded := range f.Calls {
		if recorded.Name == name && (recorded.Request == nil || includes(decode(request), decode(recorded.Request))) {
			if match = i; !f.used[i] {
				break
			}
		}
	}
	if match < 0 {
		return nil, fmt.Errorf("this run is a trial, and has no fixture for %s with the request %.200s", name, request)
	}
	if f.used == nil {
		f.used = map[int]bool{}
	}
	f.used[match] = true
	switch recorded := f.Calls[match]; {
	case recorded.Error != "":
		return nil, errors.New(recorded.Error)
	case recorded.Result == nil:
		return json.RawMessage("{}"), nil
	default:
		return recorded.Result, nil
	}
}

// decode keeps numbers as they are written.
func decode(raw []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return value
}

// includes reports whether got equals want, but for further members in objects.
func includes(got, want any) bool {
	gotMembers, gotObject := got.(map[string]any)
	wantMembers, wantObject := want.(map[string]any)
	if !gotObject || !wantObject {
		return reflect.DeepEqual(got, want)
	}
	for name, member := range wantMembers {
		if value, found := gotMembers[name]; !found || !includes(value, member) {
			return false
		}
	}
	return true
}
