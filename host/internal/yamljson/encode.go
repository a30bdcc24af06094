package yamljson

import (
	"bytes"
	"encoding/json"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// MarshalYAML implements [yaml.Marshaler].
func (v Value) MarshalYAML() (any, error) { return v.Node() }

// Node returns the value as YAML that [FromNode] reads back unchanged.
func (v Value) Node() (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(v.Or("null")))
	decoder.UseNumber()
	return nextNode(decoder)
}

func nextNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{}
	switch token := token.(type) {
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	case string:
		return textNode(token), nil
	case json.Delim:
		node.Kind = map[json.Delim]yaml.Kind{'[': yaml.SequenceNode, '{': yaml.MappingNode}[token]
	default:
		return node, node.Encode(token)
	}
	for decoder.More() {
		child, err := nextNode(decoder)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = decoder.Token()
	return node, err
}

var plainText = regexp.MustCompile(`^[\w/][\w/#. -]*$`)

// textNode quotes all but the simplest text: the library's block style does not
// give back every string.
func textNode(s string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if !plainText.MatchString(s) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
