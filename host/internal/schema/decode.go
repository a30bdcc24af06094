package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Decode fills target from a JSON body, which it may overwrite, and from
// params, which win. Both may be empty. Beyond [Check], it refuses NUL in a
// string, which no database column or command line could carry.
func Decode(s *jsonschema.Schema, body []byte, params url.Values, target any) error {
	data := merge(s, body, params)
	if err := check(s, data, true); err != nil {
		return err
	}
	err := api.Unmarshal(data, target)
	misfit, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := where(misfit.JSONPointer)
	switch fits := Input(misfit.GoType); {
	case fits.Format == "date-time":
		return fmt.Errorf("%s must be a time such as 2026-01-31T09:00:00Z", field)
	case fits.ContentEncoding != "":
		return fmt.Errorf("%s must be base64", field)
	case fits.Type == "string":
		return fmt.Errorf("%s: %s", field, text.Line(fmt.Sprint(misfit.Err), 200))
	}
	return fmt.Errorf("%s is out of range", field)
}

// merge appends params to the body's object, where the last of a name wins.
func merge(s *jsonschema.Schema, body []byte, params url.Values) []byte {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) == 0 {
		body = []byte("{}")
	}
	// Anything but one object is left for the check to describe.
	if len(params) == 0 || body[0] != '{' || !jsontext.Value(body).IsValid(api.JSONOptions) {
		return body
	}
	body = bytes.TrimSpace(body[:len(body)-1])
	for _, name := range slices.Sorted(maps.Keys(params)) {
		values := slices.DeleteFunc(slices.Clone(params[name]), func(value string) bool { return value == "" })
		if len(values) == 0 {
			continue
		}
		if len(body) > 1 {
			body = append(body, ',')
		}
		body = append(appendString(body, name), ':')
		body = appendParam(body, s.Properties[name], values)
	}
	return append(body, '}')
}

// appendParam writes text as the JSON that s wants. Text that cannot be that
// becomes a string or an array, for the check to refuse by name.
func appendParam(data []byte, s *jsonschema.Schema, values []string) []byte {
	switch {
	case s == nil:
		return appendString(data, values[0])
	case s.Items != nil, len(values) > 1:
		data = append(data, '[')
		for i, value := range values {
			if i > 0 {
				data = append(data, ',')
			}
			data = appendParam(data, s.Items, []string{value})
		}
		return append(data, ']')
	case s.Type == "string", values[0] == "null", !jsontext.Value(values[0]).IsValid():
		return appendString(data, values[0])
	}
	return append(data, values[0]...)
}

func appendString(data []byte, s string) []byte {
	data, _ = jsontext.AppendQuote(data, s) // Its only error is for what it replaced with U+FFFD.
	return data
}
