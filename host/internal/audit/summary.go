package audit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
)

// maxValueBytes is the longest encoded value that an entry holds in full.
const maxValueBytes = 4 << 10

// Summarise returns the fields that were given in an operation's input, except
// those tagged audit:"-". Files and long values become a size and a digest.
func Summarise(input any) json.RawMessage {
	summary, _ := api.Marshal(summarise(reflect.ValueOf(input))) // It was decoded from JSON, so it encodes.
	return summary
}

func summarise(v reflect.Value) any {
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil
	}
	switch t := v.Type(); {
	case schema.Bytes(t):
		return digest(v.Bytes())
	case schema.Object(t):
		fields := map[string]any{}
		for _, field := range schema.Fields(t) {
			if value := field.In(v); value.IsValid() && !value.IsZero() && field.Tag.Get("audit") != "-" {
				fields[field.Name] = summarise(value)
			}
		}
		return fields
	case t.Kind() == reflect.Slice && schema.Object(schema.Deref(t.Elem())):
		items := make([]any, v.Len())
		for i := range items {
			items[i] = summarise(v.Index(i))
		}
		return bounded(items)
	}
	return bounded(v.Interface())
}

func bounded(value any) any {
	encoded, _ := api.Marshal(value)
	if len(encoded) > maxValueBytes {
		return digest(encoded)
	}
	return json.RawMessage(encoded)
}

func digest(data []byte) string {
	return fmt.Sprintf("%d bytes, sha256:%x", len(data), sha256.Sum256(data))
}

// Target returns the id or key field of the first of values that has one, or
// else of a struct within them.
func Target(values ...any) string {
	var nested []any
	for _, value := range values {
		v := reflect.Indirect(reflect.ValueOf(value))
		if v.Kind() != reflect.Struct {
			continue
		}
		for _, field := range schema.Fields(v.Type()) {
			switch member := field.In(v); {
			case !member.IsValid() || member.IsZero():
			case field.Name == "id" || field.Name == "key":
				return fmt.Sprint(member)
			case schema.Object(schema.Deref(field.Type)):
				nested = append(nested, member.Interface())
			}
		}
	}
	if nested == nil {
		return ""
	}
	return Target(nested...)
}
