//go:build !wasm

package hookcell

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Fixture is a delivery for [Test].
type Fixture struct {
	// Kind defaults to "github", Source to "primary-github", ID to "test".
	Kind, Source, ID string
	// ReceivedAt is in Unix milliseconds.
	ReceivedAt int64
	Event      string
	// Payload and Config are JSON text. Both default to {}.
	Payload, Config string
	// Capabilities answer [Delivery.Call], from JSON text to JSON text. One
	// that is not listed is not granted.
	Capabilities map[string]func(request string) (result string, err error)
	// Log, if set, receives the rule's log.
	Log func(level Level, message string)
}

// Test calls a rule natively, for "go test". It returns what the rule returns,
// without the limits and answer checks that "hookcell rules test" applies.
func Test(rule Rule, f Fixture) (*Session, error) {
	payload := json.RawMessage(cmp.Or(strings.TrimPrefix(f.Payload, "\ufeff"), "{}"))
	config := json.RawMessage(cmp.Or(strings.TrimPrefix(f.Config, "\ufeff"), "{}"))
	for name, text := range map[string]json.RawMessage{"payload": payload, "config": config} {
		if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("the fixture's %s is not JSON: %w", name, err)
		}
	}
	members := fmt.Sprintf(`"kind":%s,"source":%s,"deliveryId":%s,"receivedAt":%d,"event":{"name":%s,"payload":%s},"config":%s`,
		Quote(cmp.Or(f.Kind, "github")), Quote(cmp.Or(f.Source, "primary-github")), Quote(cmp.Or(f.ID, "test")),
		f.ReceivedAt, Quote(f.Event), payload, config)
	return rule(Delivery{&fixtureHost{fixture: f, members: members}})
}

type host = *fixtureHost

// fixtureHost plays the host's part from a [Fixture].
type fixtureHost struct {
	fixture Fixture
	// members and result are the document's text between its braces.
	members, result string
}

func (h *fixtureHost) get(as format, pointer, buf []byte) int {
	value := lookup([]byte("{"+h.members+h.result+"}"), string(pointer))
	if value == nil {
		return -1
	}
	if as == asText {
		var text string
		if value[0] != '"' || json.Unmarshal(value, &text) != nil {
			return -2
		}
		value = []byte(text)
	}
	copy(buf, value)
	return len(value)
}

func (h *fixtureHost) log(level Level, message string) {
	if h.fixture.Log != nil {
		h.fixture.Log(level, message)
	}
}

func (h *fixtureHost) call(name, request string) int32 {
	h.result = ""
	capability, granted := h.fixture.Capabilities[name]
	if !granted {
		return callNotGranted
	}
	result, err := capability(request)
	if err != nil {
		h.result = `,"result":` + Quote(err.Error())
		return callFailed
	}
	h.result = `,"result":` + cmp.Or(result, "null")
	return callDone
}

var unescapeSegment = strings.NewReplacer("~1", "/", "~0", "~")

// lookup resolves a pointer, or returns nil. Like the host, it ends the call
// on bad syntax.
func lookup(value json.RawMessage, pointer string) json.RawMessage {
	segments := strings.Split(pointer, "/")
	if segments[0] != "" || strings.Count(pointer, "~") != strings.Count(pointer, "~0")+strings.Count(pointer, "~1") {
		panic(fmt.Sprintf("hookcell: %q is not a JSON pointer", pointer))
	}
	for _, segment := range segments[1:] {
		var members map[string]json.RawMessage
		var items []json.RawMessage
		if json.Unmarshal(value, &items) == nil {
			members = make(map[string]json.RawMessage, len(items))
			for i, item := range items {
				members[strconv.Itoa(i)] = item
			}
		} else if json.Unmarshal(value, &members) != nil {
			return nil
		}
		value = bytes.TrimSpace(members[unescapeSegment.Replace(segment)])
	}
	return value
}
