package schema

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Input returns the schema of an input type. It refuses unknown members and
// empty required strings.
func Input(t reflect.Type) *jsonschema.Schema { return derive(t, true) }

// Output returns the schema of an output type. It leaves room for members that
// later versions add, and each named struct has its name as the title.
func Output(t reflect.Type) *jsonschema.Schema { return derive(t, false) }

// derive panics on a type or tag that no contract may have.
func derive(t reflect.Type, input bool) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return derive(t.Elem(), input)
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case Raw(t):
		// An empty schema would be written as true, which MCP clients refuse.
		return &jsonschema.Schema{Description: "Any JSON value"}
	case Bytes(t):
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case Textual(t), kind == reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64 && t != reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "integer"}
	case kind == reflect.Float32, kind == reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: derive(t.Elem(), input)}
	case kind == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: derive(t.Elem(), input)}
	case kind == reflect.Struct:
		return deriveObject(t, input)
	}
	panic(fmt.Sprintf("schema: %v has no JSON form", t))
}

func deriveObject(t reflect.Type, input bool) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	if input {
		object.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	} else {
		object.Title = title(t)
	}
	for _, field := range Fields(t) {
		member := derive(field.Type, input)
		if field.Required {
			object.Required = append(object.Required, field.Name)
			switch {
			case input && member.Type == "string":
				member.MinLength = new(1)
			case !input && field.Type.Kind() == reflect.Pointer && member.Type != "":
				member.Type, member.Types, member.Title = "", []string{member.Type, "null"}, ""
			}
		}
		constrain(member, field.Tag)
		object.Properties[field.Name] = member
		object.PropertyOrder = append(object.PropertyOrder, field.Name)
	}
	return object
}

// title names Page[api.Rule] RulePage, and abi.Reply AbiReply.
func title(t reflect.Type) string {
	name, argument, generic := strings.Cut(strings.TrimSuffix(t.Name(), "]"), "[")
	if generic {
		return argument[strings.LastIndex(argument, ".")+1:] + name
	}
	if strings.HasSuffix(t.PkgPath(), "/abi") {
		return "Abi" + name
	}
	return name
}

func constrain(s *jsonschema.Schema, tag reflect.StructTag) {
	s.Description = cmp.Or(tag.Get("doc"), s.Description)
	value := s
	if s.Items != nil {
		value = s.Items
	}
	value.Pattern = tag.Get("pattern")
	if choices, limited := tag.Lookup("enum"); limited {
		for choice := range strings.SplitSeq(choices, ",") {
			value.Enum = append(value.Enum, choice)
		}
	}
	bound := func(key string, number **float64, length, items **int) {
		text, given := tag.Lookup(key)
		if !given {
			return
		}
		limit, err := strconv.Atoi(text)
		switch {
		case err != nil:
			panic(fmt.Sprintf("schema: tag %s: %v", tag, err))
		case s.ContentEncoding != "":
			*length = new(base64.StdEncoding.EncodedLen(limit))
		case s.Type == "string":
			*length = &limit
		case s.Type == "array":
			*items = &limit
		default:
			*number = new(float64(limit))
		}
	}
	bound("min", &s.Minimum, &s.MinLength, &s.MinItems)
	bound("max", &s.Maximum, &s.MaxLength, &s.MaxItems)
}
