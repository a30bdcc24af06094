// Package yamljson carries JSON values through YAML files without changing
// them: numbers keep their digits, keys their order, and dates stay text.
package yamljson

import (
	"encoding/json"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/hookcell/hookcell/host/internal/document"
)

// Value is JSON text. It is empty where the YAML has null, or nothing.
type Value json.RawMessage

// UnmarshalYAML implements [yaml.Unmarshaler].
func (v *Value) UnmarshalYAML(node *yaml.Node) (err error) {
	*v, err = FromNode(node)
	return err
}

// Or returns the value, or fallback if it is empty.
func (v Value) Or(fallback string) json.RawMessage {
	if len(v) == 0 {
		return json.RawMessage(fallback)
	}
	return json.RawMessage(v)
}

// FromNode converts a YAML value.
func FromNode(node *yaml.Node) (Value, error) {
	// The library's own decoding refuses repeated keys and runaway aliases.
	if err := node.Decode(new(any)); err != nil {
		return nil, err
	}
	return appendNode(nil, node)
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func appendNode(out []byte, node *yaml.Node) (_ []byte, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return appendNode(out, node.Alias)
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Content {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendNode(out, item); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case yaml.MappingNode:
		out = append(out, '{')
		for i, m := range members(node) {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendNode(append(document.AppendQuoted(out, m.key), ':'), m.value); err != nil {
				return nil, err
			}
		}
		return append(out, '}'), nil
	}
	return appendScalar(out, node)
}

func appendScalar(out []byte, node *yaml.Node) ([]byte, error) {
	switch node.ShortTag() {
	case "!!null":
		return append(out, "null"...), nil
	case "!!bool":
		var truth bool
		err := node.Decode(&truth)
		return fmt.Append(out, truth), err
	case "!!int", "!!float":
		if !jsonNumber.MatchString(node.Value) {
			return nil, fmt.Errorf("line %d: %s is not a JSON number: write it in plain decimal, or quote it to make it text", node.Line, node.Value)
		}
		return append(out, node.Value...), nil
	}
	return document.AppendQuoted(out, node.Value), nil
}

type member struct {
	key   string
	value *yaml.Node
}

// members lists a mapping's own entries, then those that a "<<" key merges in
// and that no earlier entry overrides.
func members(mapping *yaml.Node) (list []member) {
	var merged []member
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1])
		switch {
		case key.ShortTag() != "!!merge":
			list = append(list, member{key.Value, value})
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, members(resolve(item))...)
			}
		default:
			merged = append(merged, members(value)...)
		}
	}
	seen := make(map[string]bool, len(list))
	all := append(list, merged...)
	list = all[:0]
	for _, m := range all {
		if !seen[m.key] {
			seen[m.key] = true
			list = append(list, m)
		}
	}
	return list
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
