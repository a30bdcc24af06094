package config

import (
	"reflect"
	"slices"
)

// key is a setting that is not a section. A list or a map counts as one.
type key struct {
	// name is like "limits.sessions.perDay".
	name string
	// index leads to its field in [Config].
	index []int
	kind  reflect.Type
}

var keys = keysOf(reflect.TypeFor[Config](), "", nil)

func keysOf(section reflect.Type, prefix string, parent []int) (found []key) {
	for field := range section.Fields() {
		index := slices.Concat(parent, field.Index)
		switch name := field.Tag.Get("koanf"); {
		case name == ",squash":
			found = append(found, keysOf(field.Type, prefix, index)...)
		case name == "" || name == "-":
		case field.Type.Kind() == reflect.Struct:
			found = append(found, keysOf(field.Type, prefix+name+".", index)...)
		default:
			found = append(found, key{prefix + name, index, field.Type})
		}
	}
	return found
}

// fitsVariable reports whether the key holds one value or a list of strings.
func (k key) fitsVariable() bool {
	return k.kind.Kind() != reflect.Map && (k.kind.Kind() != reflect.Slice || k.kind.Elem().Kind() == reflect.String)
}

func (k key) in(c *Config) reflect.Value { return reflect.ValueOf(c).Elem().FieldByIndex(k.index) }
