// Package outline lists one level of a stored payload, so that a reader can
// walk a large one without ever fetching it whole.
package outline

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"strconv"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	maxKeyBytes     = 200
	maxValueBytes   = 1000
	maxPointerBytes = 2 << 10
)

// Operation returns the handler of [api.DeliveriesOutline], given that of
// [api.DeliveriesPayload].
func Operation(payload func(context.Context, api.PayloadInput) (api.Payload, error)) operation.Handler {
	return operation.Implement(api.DeliveriesOutline, func(ctx context.Context, in api.OutlineInput) (api.Page[api.PayloadMember], error) {
		part, err := payload(ctx, in.PayloadInput)
		if err != nil {
			return api.Page[api.PayloadMember]{}, err
		}
		return list(part.Payload, in.Pointer, in.PageInput)
	})
}

// list returns a page of the members of value, which lies at pointer.
func list(value jsontext.Value, pointer string, in api.PageInput) (page api.Page[api.PayloadMember], err error) {
	first := 0
	if in.Cursor != "" {
		if first, err = strconv.Atoi(in.Cursor); err != nil || first < 0 {
			return page, api.ErrInvalid.With("cursor %.80q did not come from this list", in.Cursor)
		}
	}
	if !nests(value) {
		only, err := describe(value, "", pointer)
		page.Items = append(page.Items, only)
		return page, err
	}
	// The scan goes on past the page, because of duplicate keys the last wins.
	listed := map[string]int{}
	err = eachMember(value, func(index int, name []byte, child jsontext.Value) error {
		if earlier, repeated := listed[string(name)]; repeated {
			page.Items[earlier].Pointer = ""
		}
		if index < first || page.Next != "" {
			return nil
		}
		if len(page.Items) == in.Size() {
			page.Next = strconv.Itoa(index)
			return nil
		}
		key := strconv.Itoa(index)
		if value.Kind() == '{' {
			key = string(name)
			listed[key] = len(page.Items)
		}
		member, err := describe(child, key, document.Child(pointer, text.Cut(key, 2*maxPointerBytes)))
		page.Items = append(page.Items, member)
		return err
	})
	return page, err
}

var types = map[jsontext.Kind]string{
	'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null",
}

func nests(value jsontext.Value) bool { return value.Kind() == '{' || value.Kind() == '[' }

func describe(value jsontext.Value, key, pointer string) (api.PayloadMember, error) {
	member := api.PayloadMember{Key: text.Cut(key, maxKeyBytes), Type: types[value.Kind()], Size: len(value)}
	if len(pointer) <= maxPointerBytes {
		member.Pointer = pointer
	}
	if !nests(value) {
		member.Value = text.Cut(string(value[:min(len(value), maxValueBytes+1)]), maxValueBytes)
		return member, nil
	}
	err := eachMember(value, func(int, []byte, jsontext.Value) error {
		member.Members++
		return nil
	})
	return member, err
}

// eachMember visits an object or array. A name is unescaped, empty in an array,
// and valid only during the visit.
func eachMember(value jsontext.Value, visit func(index int, name []byte, child jsontext.Value) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), api.JSONOptions)
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	var name []byte
	for index := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; index++ {
		child, err := decoder.ReadValue()
		if err == nil && value.Kind() == '{' {
			name, _ = jsontext.AppendUnquote(name[:0], child) // A lone surrogate becomes U+FFFD, as it does for a rule.
			child, err = decoder.ReadValue()
		}
		if err == nil {
			err = visit(index, name, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
