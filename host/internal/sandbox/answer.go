package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/units"
)

var (
	errAnswerTooLarge = fmt.Errorf("the answer is larger than %s", units.Bytes(MaxAnswerBytes))
	errAnswerTooDeep  = fmt.Errorf("the pointer has more than %d segments", maxAnswerDepth)
	errNotAnObject    = errors.New("it leads through a value that is not an object")
)

// answer is the JSON value that a rule builds with its setters.
type answer struct {
	root *value
	// size is the length of the encoded answer, to within a byte for each object.
	size int
}

// value is JSON text, or an object that has been taken apart. A new one is an
// empty object.
type value struct {
	raw     []byte
	members map[string]*value
}

func (a *answer) setText(pointer string, text []byte) error {
	if len(text) > MaxAnswerBytes {
		return errAnswerTooLarge
	}
	return a.put(pointer, document.AppendQuoted(nil, text))
}

func (a *answer) setJSON(pointer string, raw []byte) error {
	if len(raw) > MaxAnswerBytes {
		return errAnswerTooLarge
	}
	raw, err := ownJSON(raw)
	if err != nil {
		return fmt.Errorf("the value is %w", err)
	}
	return a.put(pointer, raw)
}

// setOutput takes the answer from what a WASI command printed.
func (a *answer) setOutput(stdout []byte) error {
	if stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\ufeff"))); len(stdout) == 0 {
		return nil
	}
	raw, err := ownJSON(stdout)
	if err != nil {
		return fmt.Errorf("the output is %w; it starts %.60q. Print only the answer on stdout, and logs on stderr", err, stdout)
	}
	return a.put("", raw)
}

func (a *answer) put(pointer string, raw []byte) error {
	if strings.Count(pointer, "/") > maxAnswerDepth {
		return errAnswerTooDeep
	}
	if a.root == nil {
		a.root = new(value)
		a.size = a.root.size()
	}
	v := a.root
	for _, key := range document.Keys(strings.ToValidUTF8(pointer, "\ufffd")) {
		if err := a.takeApart(v); err != nil {
			return err
		}
		if v.members[key] == nil {
			// The key is still a part of the guest's memory.
			v.members[strings.Clone(key)] = new(value)
			a.size += memberSize(key, v.members[key])
		}
		v = v.members[key]
	}
	a.size += len(raw) - v.size()
	*v = value{raw: raw}
	if a.size > MaxAnswerBytes {
		return errAnswerTooLarge
	}
	return nil
}

func (a *answer) takeApart(v *value) error {
	if v.members != nil {
		return nil
	}
	var members map[string]json.RawMessage
	if v.raw != nil && (v.raw[0] != '{' || json.Unmarshal(v.raw, &members) != nil) {
		return errNotAnObject
	}
	a.size -= v.size()
	*v = value{members: make(map[string]*value, len(members))}
	for key, raw := range members {
		v.members[key] = &value{raw: raw}
	}
	a.size += v.size()
	return nil
}

func (v *value) size() int {
	if v.raw != nil {
		return len(v.raw)
	}
	size := len("{}")
	for key, member := range v.members {
		size += memberSize(key, member)
	}
	return size
}

func memberSize(key string, v *value) int {
	var buffer [64]byte
	return len(document.AppendQuoted(buffer[:0], key)) + len(":,") + v.size()
}

// encode returns nil for null.
func (a *answer) encode() []byte {
	if a.root == nil || string(a.root.raw) == "null" {
		return nil
	}
	return a.root.append(make([]byte, 0, a.size))
}

func (v *value) append(out []byte) []byte {
	if v.raw != nil {
		return append(out, v.raw...)
	}
	out = append(out, '{')
	for i, key := range slices.Sorted(maps.Keys(v.members)) {
		if i > 0 {
			out = append(out, ',')
		}
		out = v.members[key].append(append(document.AppendQuoted(out, key), ':'))
	}
	return append(out, '}')
}
