// Package openapi describes a route plan as an OpenAPI 3.1 document.
package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/idempotency"
	"github.com/hookcell/hookcell/host/internal/rest"
	"github.com/hookcell/hookcell/host/internal/schema"
)

type object = map[string]any

// Route serves the document of plan, which is built on first use.
func Route(title, basePath string, plan []rest.Route) rest.Route {
	document := sync.OnceValue(func() object { return describe(title, basePath, plan) })
	return rest.Route{
		Method: http.MethodGet, Path: "/openapi.json", Public: true,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { rest.WriteJSON(w, http.StatusOK, document()) }),
	}
}

func describe(title, basePath string, plan []rest.Route) object {
	paths, named := map[string]object{}, components{}
	for _, route := range plan {
		var operation object
		switch {
		case route.Contract != nil:
			operation = named.operation(route.Contract)
		case route.Summary != "":
			operation = object{"summary": route.Summary, "responses": object{"200": object{"description": "Success"}}}
		default:
			continue
		}
		operation["security"] = []object{}
		if !route.Public {
			operation["security"] = []object{{"bearer": strings.Fields(string(route.Scope))}}
		}
		if paths[route.Path] == nil {
			paths[route.Path] = object{}
		}
		paths[route.Path][strings.ToLower(route.Method)] = operation
	}
	return object{
		"openapi": "3.1.0",
		"info":    object{"title": title, "version": api.Version()},
		"servers": []object{{"url": cmp.Or(basePath, "/")}},
		"paths":   paths,
		"components": object{
			"schemas":         named,
			"securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

// components holds the schemas of named output types.
type components map[string]*jsonschema.Schema

// hoist replaces each titled schema within s by a reference to a component.
func (c components) hoist(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	s.Items, s.AdditionalProperties = c.hoist(s.Items), c.hoist(s.AdditionalProperties)
	for name, member := range s.Properties {
		s.Properties[name] = c.hoist(member)
	}
	if s.Title == "" {
		return s
	}
	reference := &jsonschema.Schema{Ref: "#/components/schemas/" + s.Title, Description: s.Description}
	s.Description = ""
	c[s.Title] = s
	return reference
}

func (c components) operation(op *api.Contract) object {
	group, _, _ := strings.Cut(op.Name, ".")
	operation := object{"operationId": op.Name, "summary": op.Summary, "tags": []string{group}, "responses": c.responses(op)}
	if op.Description != "" {
		operation["description"] = op.Description
	}
	input := schema.Input(op.Input)
	parameters := []object{}
	for _, name := range slices.Clone(input.PropertyOrder) {
		place := "query"
		if slices.Contains(op.PathParams(), name) {
			place = "path"
		} else if op.HasBody() {
			continue
		}
		member, named := input.Properties[name], func(other string) bool { return other == name }
		parameters = append(parameters, object{
			"name": name, "in": place, "description": member.Description, "schema": member,
			"required": place == "path" || slices.Contains(input.Required, name),
		})
		delete(input.Properties, name)
		input.Required, input.PropertyOrder = slices.DeleteFunc(input.Required, named), slices.DeleteFunc(input.PropertyOrder, named)
	}
	if len(input.Properties) > 0 {
		operation["requestBody"] = object{"required": len(input.Required) > 0, "content": object{"application/json": object{"schema": input}}}
	}
	if !op.ReadOnly {
		parameters = append(parameters, object{
			"name": "Idempotency-Key", "in": "header", "description": "Repeating a call with the same key returns the first result",
			"schema": object{"type": "string", "minLength": idempotency.MinKeyLength, "maxLength": idempotency.MaxKeyLength},
		})
	}
	if op.Feed() {
		parameters = append(parameters, object{
			"name": "Last-Event-ID", "in": "header", "description": "Resume after this event", "schema": object{"type": "string"},
		})
	}
	operation["parameters"] = parameters
	return operation
}

func (c components) responses(op *api.Contract) object {
	output, content := object{"schema": c.hoist(schema.Output(op.Output))}, object{}
	success := object{"description": "Success", "content": content}
	if !op.AlwaysStreams() {
		content["application/json"] = output
	}
	if op.Streams {
		content["text/event-stream"] = output
		success["description"] = "The data of each unnamed event has this schema. An event named end or error comes last."
	}
	failures := slices.Concat(op.Errors, api.CommonErrors)
	if !op.ReadOnly {
		failures = append(failures, api.IdempotencyErrors...)
		success["headers"] = object{"Idempotency-Replayed": object{
			"description": "Present if this is the result of an earlier call", "schema": object{"const": "true"},
		}}
	}
	byStatus := map[int]map[string]bool{}
	for _, failure := range failures {
		if byStatus[failure.Status] == nil {
			byStatus[failure.Status] = map[string]bool{}
		}
		byStatus[failure.Status][fmt.Sprintf("`%s`: %s", failure.Code, failure.Title)] = true
	}
	problem := object{"application/problem+json": object{"schema": c.hoist(schema.Output(reflect.TypeFor[api.Problem]()))}}
	responses := object{strconv.Itoa(op.Status): success}
	for status, lines := range byStatus {
		responses[strconv.Itoa(status)] = object{"description": strings.Join(slices.Sorted(maps.Keys(lines)), "\n\n"), "content": problem}
	}
	return responses
}
