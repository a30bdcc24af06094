package ruletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/host/internal/document"
)

// payload returns the case's payload with its changes applied.
func (c *Case) payload(readFile func(string) ([]byte, error)) (_ *document.Payload, err error) {
	data := []byte(c.Payload)
	if c.PayloadFile != "" {
		if data, err = readFile(c.PayloadFile); err != nil {
			return nil, err
		}
	}
	if _, err := document.Parse(data); err != nil {
		if c.PayloadFile == "" || c.PayloadFile == c.Name {
			return nil, fmt.Errorf("the payload is %w", err)
		}
		return nil, fmt.Errorf("%s is %w", c.PayloadFile, err)
	}
	// Sorted pointers put a parent before what is set inside it.
	for _, pointer := range slices.Sorted(maps.Keys(c.Set)) {
		keys, err := splitPointer(pointer)
		if err == nil {
			data, err = set(data, keys, c.Set[pointer].Or("null"))
		}
		if err != nil {
			return nil, fmt.Errorf("set %s: %w", pointer, err)
		}
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, errors.New("the payload must be a JSON object")
	}
	return document.Parse(data)
}

func splitPointer(pointer string) ([]string, error) {
	if !strings.HasPrefix(pointer, "/") {
		return nil, errors.New(`a pointer starts with "/"`)
	}
	return document.Keys(pointer), nil
}

// set returns parent with value at the keys. Only the last key may be new, so
// that a misspelt path is noticed.
func set(parent json.RawMessage, keys []string, value json.RawMessage) (_ json.RawMessage, err error) {
	if len(keys) == 0 {
		return value, nil
	}
	key := keys[0]
	var members map[string]json.RawMessage
	if json.Unmarshal(parent, &members) == nil && members != nil {
		if _, found := members[key]; found || len(keys) == 1 {
			if members[key], err = set(members[key], keys[1:], value); err != nil {
				return nil, err
			}
			return json.Marshal(members)
		}
	}
	var items []json.RawMessage
	if i, bad := strconv.Atoi(key); bad == nil && json.Unmarshal(parent, &items) == nil && i >= 0 && i < len(items) {
		if items[i], err = set(items[i], keys[1:], value); err != nil {
			return nil, err
		}
		return json.Marshal(items)
	}
	return nil, fmt.Errorf("the payload has no %q there", key)
}
