// Package api holds the contract of every operation and a client that calls
// them. REST, OpenAPI, the CLI and MCP are projected from these contracts, so
// a new operation is one variable here and one handler in its service:
//
//	var RulesRemove = define[RuleRef, None](Contract{
//		Name: "rules.remove", Summary: "Remove a rule",
//		Method: http.MethodDelete, Path: "/v1/rules/{id}",
//		Scope: ScopeRulesWrite, Destructive: true, Agent: true,
//	})
//
//	type RuleRef struct {
//		ID string `json:"id" cli:"arg" doc:"The rule's id"`
//	}
//
//	operation.Implement(api.RulesRemove, service.Remove)
//
// # Fields
//
// Inputs and outputs are structs. A field is required unless its json tag says
// omitempty or omitzero, and a required input string may not be empty. A
// pointer, or a slice with omitzero, tells "not given" from "zero". A field
// named in the path comes from there; the rest come from the query string for
// GET and DELETE, and from the JSON body otherwise. A [json.RawMessage] passes
// through untouched, and a []byte travels as base64. Further tags:
//
//	doc:"…"               description, for every surface
//	enum:"a,b"            allowed values of a string, or of a slice's items
//	min:"1" max:"500"     bounds of a number, or of a string's or slice's length
//	pattern:"^[a-z]+$"    what a string, or each item, must match
//	audit:"-"             keeps an input's value out of the audit log
//	table:"" table:"AGE"  makes an output field a column of lists, and names it
//	width:"12"            cuts a column's values short
//	table:"-"             hides an output field from people; --json keeps it
//
// # Command line
//
// The operation "rules.add" is the command `hookcell rules add`. Each input
// field is a flag named after it in kebab case, and the fields of a nested
// struct are flags too. A slice's flag repeats, a [time.Time] takes a date or
// an age such as 7d, and a [json.RawMessage] takes JSON or @FILE. The cli tag
// holds any of these, separated by commas:
//
//	arg         a positional argument, in field order
//	name=event  another name for the flag or argument
//	file        the value names a file (- is stdin) whose content is sent
//	path        the value is made an absolute path
//	-           not on the command line
package api

// None is the input or output of an operation that has none.
type None struct{}
