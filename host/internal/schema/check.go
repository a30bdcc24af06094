package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Check reports the first way in which data breaks s, a schema made by [Input]
// or [Output]. A null stands for an optional member that is left out. The text
// is checked as it streams by, so a payload or a module inside it is never
// decoded.
func Check(s *jsonschema.Schema, data []byte) error { return check(s, data, false) }

func check(s *jsonschema.Schema, data []byte, refuseNUL bool) error {
	c := checker{jsontext.NewDecoder(bytes.NewBuffer(data), api.JSONOptions), refuseNUL}
	err := c.value(s)
	if err == nil && len(bytes.TrimSpace(data[c.InputOffset():])) > 0 {
		return errors.New("the input is not valid JSON: more text follows the value")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the input is not valid JSON: %w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the input is empty")
	}
	return err
}

type checker struct {
	*jsontext.Decoder
	refuseNUL bool
}

var (
	kinds = map[string]string{"object": "{", "array": "[", "string": `"`, "integer": "0", "number": "0", "boolean": "tf"}
	nouns = map[string]string{
		"object": "an object", "array": "an array", "string": "a string",
		"integer": "an integer", "number": "a number", "boolean": "true or false",
	}
)

func (c checker) value(s *jsonschema.Schema) error {
	kind, want := c.PeekKind(), s.Type
	if len(s.Types) > 0 && kind != 'n' {
		want = s.Types[0]
	}
	switch {
	case want == "":
		return c.SkipValue()
	case !strings.ContainsRune(kinds[want], rune(kind)):
		if err := c.SkipValue(); err != nil {
			return err
		}
		return c.fault("must be %s", nouns[want])
	case kind == '{':
		return c.object(s)
	case kind == '[':
		return c.array(s)
	}
	raw, err := c.ReadValue()
	switch {
	case err != nil:
		return err
	case kind == '"':
		return c.string(s, raw)
	case kind == '0':
		return c.number(s, string(raw), want == "integer")
	}
	return nil
}

func (c checker) object(s *jsonschema.Schema) error {
	if _, err := c.ReadToken(); err != nil {
		return err
	}
	missing := slices.Clone(s.Required)
	for c.PeekKind() != '}' {
		token, err := c.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		missing = slices.DeleteFunc(missing, func(required string) bool { return required == name })
		member, known := s.Properties[name]
		switch rest := s.AdditionalProperties; {
		case known && c.PeekKind() == 'n' && !slices.Contains(s.Required, name), !known && rest == nil:
			err = c.SkipValue()
		case known:
			err = c.value(member)
		case rest.Not == nil:
			err = c.value(rest)
		case len(s.PropertyOrder) == 0:
			err = c.fault("is not a field; this takes none")
		default:
			err = c.fault("is not a field; the fields are %s", strings.Join(s.PropertyOrder, ", "))
		}
		if err != nil {
			return err
		}
	}
	if _, err := c.ReadToken(); err != nil || len(missing) == 0 {
		return err
	}
	return fmt.Errorf("%s is required", where(c.StackPointer().AppendToken(missing[0])))
}

func (c checker) array(s *jsonschema.Schema) error {
	if _, err := c.ReadToken(); err != nil {
		return err
	}
	count := 0
	for ; c.PeekKind() != ']'; count++ {
		if err := c.value(s.Items); err != nil {
			return err
		}
	}
	if _, err := c.ReadToken(); err != nil {
		return err
	}
	return c.length(count, s.MinItems, s.MaxItems, "items")
}

func (c checker) string(s *jsonschema.Schema, raw jsontext.Value) error {
	value := raw[1 : len(raw)-1]
	if bytes.IndexByte(value, '\\') >= 0 {
		value, _ = jsontext.AppendUnquote(nil, raw) // Its only error is for what it replaced with U+FFFD.
		if c.refuseNUL && bytes.IndexByte(value, 0) >= 0 {
			return c.fault("must not hold a NUL character")
		}
	}
	if s.MinLength != nil || s.MaxLength != nil {
		if err := c.length(utf8.RuneCount(value), s.MinLength, s.MaxLength, "characters"); err != nil {
			return err
		}
	}
	switch {
	case s.Enum != nil && !slices.Contains(s.Enum, any(string(value))):
		return c.fault("must be one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", ", "))
	case s.Pattern != "" && !compiled(s.Pattern).Match(value):
		return c.fault("must match %s", s.Pattern)
	}
	return nil
}

func (c checker) length(n int, least, most *int, unit string) error {
	switch {
	case least != nil && n == 0 && *least > 0:
		return c.fault("must not be empty")
	case least != nil && n < *least:
		return c.fault("must have at least %d %s", *least, unit)
	case most != nil && n > *most:
		return c.fault("must have at most %d %s", *most, unit)
	}
	return nil
}

func (c checker) number(s *jsonschema.Schema, digits string, whole bool) error {
	n, err := strconv.ParseFloat(digits, 64)
	switch {
	case whole && strings.ContainsAny(digits, ".eE"):
		return c.fault("must be an integer")
	case err != nil:
		return c.fault("is out of range")
	case s.Minimum != nil && n < *s.Minimum:
		return c.fault("must be at least %.f", *s.Minimum)
	case s.Maximum != nil && n > *s.Maximum:
		return c.fault("must be at most %.f", *s.Maximum)
	}
	return nil
}

// fault describes the value or member name that was read last.
func (c checker) fault(format string, args ...any) error {
	return fmt.Errorf("%s %s", where(c.StackPointer()), fmt.Sprintf(format, args...))
}

func where(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the input"
	}
	return text.Line(strings.Join(slices.Collect(pointer.Tokens()), "."), 200)
}

// patterns holds only the expressions written in contracts.
var patterns sync.Map

func compiled(pattern string) *regexp.Regexp {
	expression, known := patterns.Load(pattern)
	if !known {
		expression, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return expression.(*regexp.Regexp)
}
