package entrypoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

// maxSchemaNodes bounds a schema with its references written out, and with it
// the work of one validation.
const maxSchemaNodes = 20_000

// compileSchema returns nil for no schema.
func compileSchema(source json.RawMessage) (*jsonschema.Resolved, error) {
	if len(source) == 0 {
		return nil, nil
	}
	var parsed jsonschema.Schema
	var tree any
	if err := errors.Join(json.Unmarshal(source, &parsed), json.Unmarshal(source, &tree)); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	root, _ := tree.(map[string]any)
	if err := (&expansion{root: root}).visit(tree, true); err != nil {
		return nil, err
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, err
	}
	// The validator finds an unsupported dialect only when it is used.
	if _, declared := root["$schema"]; declared {
		probe, _ := (&jsonschema.Schema{Schema: parsed.Schema}).Resolve(nil)
		err = probe.Validate(nil)
	}
	return resolved, err
}

// expansion follows a schema's references as the validator would, which on a
// cycle overflows the stack and ends the process.
type expansion struct {
	root  map[string]any
	nodes int
}

func (e *expansion) visit(node any, atRoot bool) error {
	if e.nodes++; e.nodes > maxSchemaNodes {
		return fmt.Errorf("it refers to itself, or has more than %d parts", maxSchemaNodes)
	}
	var children []any
	switch node := node.(type) {
	case []any:
		children = node
	case map[string]any:
		for keyword, value := range node {
			switch reference, isText := value.(string); {
			case isText && (keyword == "$dynamicRef" || keyword == "$id" && !atRoot):
				return fmt.Errorf("%s is not supported here", keyword)
			case isText && keyword == "$ref":
				section, name, _ := strings.Cut(strings.TrimPrefix(reference, "#/"), "/")
				definitions, _ := e.root[section].(map[string]any)
				if value = definitions[name]; value == nil || !strings.HasPrefix(reference, "#/") || strings.ContainsAny(reference, "~%") || strings.Contains(name, "/") {
					return fmt.Errorf("$ref %.80q must name one of this schema's definitions, like #/$defs/Name", reference)
				}
			}
			children = append(children, value)
		}
	}
	for _, child := range children {
		if err := e.visit(child, false); err != nil {
			return err
		}
	}
	return nil
}

// checkInput holds a call's input to the entrypoint's schema. Of duplicate
// keys it sees the last, as the rule will.
func checkInput(entrypoint api.Entrypoint, input json.RawMessage) error {
	schema, err := compileSchema(entrypoint.InputSchema)
	if err != nil || schema == nil {
		return err
	}
	var value any
	if err = json.Unmarshal(input, &value); err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		return api.ErrInvalid.With("input: %s", text.Line(strings.TrimPrefix(err.Error(), "validating root: "), 500))
	}
	return nil
}
