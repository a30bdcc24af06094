// Package schema derives JSON Schemas from the Go types and tags of contracts,
// and checks JSON against them.
package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Field is a struct field as JSON sees it.
type Field struct {
	// Name is the JSON name.
	Name     string
	Index    []int
	Type     reflect.Type
	Tag      reflect.StructTag
	Required bool
}

// Fields lists the JSON members of struct type t in order, with those of
// embedded structs in their place.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for member := range t.Fields() {
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		switch {
		case member.Anonymous && name == "":
			for _, inner := range Fields(Deref(member.Type)) {
				inner.Index = slices.Concat(member.Index, inner.Index)
				inner.Required = inner.Required && member.Type.Kind() != reflect.Pointer
				fields = append(fields, inner)
			}
		case member.IsExported() && name != "-":
			fields = append(fields, Field{
				Name: cmp.Or(name, member.Name), Index: member.Index, Type: member.Type, Tag: member.Tag,
				Required: !strings.Contains(options, "omit"),
			})
		}
	}
	all := slices.Clone(fields)
	return slices.DeleteFunc(fields, func(field Field) bool {
		return slices.ContainsFunc(all, func(outer Field) bool { return outer.Name == field.Name && len(outer.Index) < len(field.Index) })
	})
}

// In returns the field's value in struct v. It is invalid behind a nil
// embedded pointer.
func (f Field) In(v reflect.Value) reflect.Value {
	value, _ := v.FieldByIndexErr(f.Index)
	return value
}

// Deref returns what t points to, or t itself.
func Deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// Raw reports whether t may be any JSON value.
func Raw(t reflect.Type) bool {
	return t.Kind() == reflect.Interface || !Textual(t) && t.Implements(reflect.TypeFor[json.Marshaler]())
}

// Textual reports whether t travels as a string by its own methods.
func Textual(t reflect.Type) bool { return t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) }

// Bytes reports whether t travels as base64.
func Bytes(t reflect.Type) bool { return t == reflect.TypeFor[[]byte]() }

// Object reports whether t travels as an object with [Fields].
func Object(t reflect.Type) bool { return t.Kind() == reflect.Struct && !Textual(t) && !Raw(t) }
