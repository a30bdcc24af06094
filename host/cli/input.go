package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
	"github.com/hookcell/hookcell/host/internal/units"
)

// buildInput turns the text that the parameters were given into an operation's input.
func (a *app) buildInput(all []*parameter, maxBytes int64) (map[string]any, error) {
	input := map[string]any{}
	for _, p := range all {
		if len(p.given) == 0 {
			continue
		}
		values := []any{}
		for _, given := range p.given {
			if given == "" && p.repeats() { // How to give an empty list.
				continue
			}
			value, err := a.convert(p, given, maxBytes)
			if err != nil {
				return nil, api.ErrInvalid.With("%s: %v", p.label(), err)
			}
			values = append(values, value)
		}
		object := input
		for _, parent := range p.parents {
			if object[parent] == nil {
				object[parent] = map[string]any{}
			}
			object = object[parent].(map[string]any)
		}
		if object[p.field.Name] = values; !p.repeats() {
			object[p.field.Name] = values[0]
		}
	}
	return input, nil
}

func (a *app) convert(p *parameter, given string, maxBytes int64) (any, error) {
	switch kind := p.Type(); {
	case kind == "file" && schema.Bytes(p.item):
		return a.readFile(given, int64(base64.StdEncoding.DecodedLen(int(maxBytes))))
	case kind == "file" && p.item.Kind() == reflect.String:
		content, err := a.readText(given, maxBytes)
		return string(content), err
	case kind == "file":
		return a.readJSON("@"+strings.TrimPrefix(given, "@"), maxBytes)
	case kind == "json":
		return a.readJSON(given, maxBytes)
	case kind == "path" && given != "":
		return filepath.Abs(given)
	case kind == "time":
		return parseMoment(given)
	case kind == "bool":
		value, err := strconv.ParseBool(given)
		if err != nil {
			return nil, fmt.Errorf("%q is not true or false", given)
		}
		return value, nil
	case kind == "number":
		if _, err := strconv.ParseFloat(given, 64); err != nil || !json.Valid([]byte(given)) {
			return nil, fmt.Errorf("%q is not a number", given)
		}
		return json.RawMessage(given), nil
	case schema.Bytes(p.item):
		return []byte(given), nil
	}
	return given, nil
}

// readFile reads a file, or stdin for "-", of at most limit bytes.
func (a *app) readFile(name string, limit int64) ([]byte, error) {
	source := a.stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, limit/int64(units.MiB))
	}
	return content, err
}

func (a *app) readText(name string, limit int64) ([]byte, error) {
	content, err := a.readFile(name, limit)
	if err == nil && !utf8.Valid(content) {
		return nil, fmt.Errorf("%s is not UTF-8 text", name)
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}

// readJSON takes JSON text, or @FILE.
func (a *app) readJSON(given string, limit int64) (value json.RawMessage, err error) {
	content := []byte(given)
	if name, isFile := strings.CutPrefix(given, "@"); isFile {
		if content, err = a.readText(name, limit); err != nil {
			return nil, err
		}
	}
	if err := json.Unmarshal(content, &value); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	return value, nil
}

// parseMoment reads an age, or a time that is local unless it names a zone.
func parseMoment(given string) (time.Time, error) {
	var age api.Duration
	if age.UnmarshalText([]byte(given)) == nil {
		return time.Now().Add(-time.Duration(age)).UTC(), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, given, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, errors.New(strconv.Quote(given) + " is not an age such as 7d, a date such as 2026-01-31, or an RFC 3339 time")
}
