package adapters

import (
	"bytes"
	"encoding/json/jsontext"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameBytes bounds a delivery id and an event name, which are stored,
// indexed and logged.
const MaxNameBytes = 256

// Field says where a provider puts a value. The first place that has one wins.
type Field struct {
	Header Header
	// Pointers are RFC 6901 pointers through the payload's objects.
	Pointers []string
}

func (s *Spec) read(f Field, what string, header http.Header, payload []byte) (string, error) {
	value := f.Header.Value(header)
	for i := 0; value == "" && i < len(f.Pointers); i++ {
		var err error
		if value, err = s.Lookup(payload, f.Pointers[i]); err != nil {
			return "", err
		}
	}
	if len(value) > MaxNameBytes || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return "", BadRequest("%s must be printable text of at most %d bytes", what, MaxNameBytes)
	}
	return value, nil
}

// Lookup returns the trimmed string or the number at a pointer, and "" for
// anything else. The last of duplicate keys wins, as it does for rules.
func (s *Spec) Lookup(payload []byte, pointer string) (string, error) {
	value := jsontext.Value(payload)
	if value.Kind() != '{' && value.IsValid(lenient) {
		return "", BadRequest("%s webhook payload must be a JSON object", s.Name)
	}
	for name := range jsontext.Pointer(pointer).Tokens() {
		var err error
		if value, err = member(value, name); err != nil {
			return "", errSyntax
		}
		if value == nil {
			return "", nil
		}
	}
	switch value.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // fails only on a lone surrogate, which it replaces
		return string(bytes.TrimSpace(text)), nil
	case '0':
		return string(value), nil
	}
	return "", nil
}

var lenient = jsontext.AllowInvalidUTF8(true)

// member returns nil if the value is not an object or lacks the name.
func member(object jsontext.Value, name string) (found jsontext.Value, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient, jsontext.AllowDuplicateNames(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, err
	}
	for decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		wanted := key.String() == name
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if wanted {
			end := decoder.InputOffset()
			found = object[end-int64(len(value)) : end]
		}
	}
	return found, nil
}
