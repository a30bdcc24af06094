package answer

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

// MaxDelay bounds a debounce and a cooldown.
const MaxDelay = 7 * 24 * time.Hour

// object reads the fields of one JSON object of an answer. All the objects of
// an answer share err, which keeps the first failure.
type object struct {
	prefix string
	fields map[string]json.RawMessage
	err    *error
}

// child parses the optional object in a field of o.
func child[T any](o object, field string, parse func(object) T) *T {
	if !o.has(field) {
		return nil
	}
	inner := object{prefix: field + ".", err: o.err}
	if json.Unmarshal(o.fields[field], &inner.fields) != nil {
		o.fail(field, "must be an object")
	}
	return new(parse(inner))
}

func (o object) fail(field, problem string) {
	o.failWith(fmt.Errorf("%s%s %s", o.prefix, field, problem))
}

func (o object) failWith(err error) {
	if *o.err == nil {
		*o.err = fmt.Errorf("webhook Session request %w", err)
	}
}

func (o object) has(field string) bool {
	raw, ok := o.fields[field]
	return ok && string(raw) != "null"
}

// text reads a string that is not blank, and keeps it untrimmed.
func (o object) text(field string, maxBytes int) string {
	var s string
	if json.Unmarshal(o.fields[field], &s) != nil || strings.TrimSpace(s) == "" {
		o.fail(field, "must be a non-empty string")
	}
	if len(s) > maxBytes {
		o.fail(field, fmt.Sprintf("must be at most %d bytes, got %d", maxBytes, len(s)))
	}
	return s
}

// name reads text that ends up in a query, a path or an environment variable.
func (o object) name(field string, maxBytes int) string {
	s := o.text(field, maxBytes)
	if strings.ContainsFunc(s, unicode.IsControl) {
		o.fail(field, "must not contain control characters, got "+quote(s))
	}
	return s
}

func (o object) optionalName(field string) string {
	if !o.has(field) {
		return ""
	}
	return o.name(field, maxNameBytes)
}

func (o object) oneOf(field string, choices ...string) string {
	s := o.text(field, maxNameBytes)
	if !slices.Contains(choices, s) {
		o.fail(field, fmt.Sprintf("must be one of %s, got %s", list(choices), quote(s)))
	}
	return s
}

func (o object) duration(field string) string {
	if !o.has(field) {
		return ""
	}
	var s string
	_ = json.Unmarshal(o.fields[field], &s) // Anything but a string leaves s empty, which is no duration.
	if d, err := time.ParseDuration(s); err != nil || d < 0 || d > MaxDelay || len(s) > maxNameBytes {
		o.fail(field, fmt.Sprintf(`must be a duration such as "30s", of at most %.0fh`, MaxDelay.Hours()))
	}
	return s
}

// only refuses any other field, since a misspelt one would be ignored at a cost.
func (o object) only(known ...string) {
	for _, field := range slices.Sorted(maps.Keys(o.fields)) {
		if !slices.Contains(known, field) {
			o.failWith(fmt.Errorf("has unknown field %s (known: %s)", quote(o.prefix+field), list(known)))
			return
		}
	}
}
