// Command conformance is the rule that "hookcell rules conformance" drives;
// docs/sdks.md specifies it.
package main

import (
	"errors"
	"strconv"
	"strings"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

func init() { hookcell.Handle(conform) }

func main() {}

var calls int

func conform(d hookcell.Delivery) (*hookcell.Session, error) {
	do, argument := d.Config("/do").Text(), d.Config("/argument").Text()
	s := &hookcell.Session{Title: "conformance", Prompt: "none", AgentPreset: "standard", PermissionPreset: hookcell.ReadOnly}
	switch do {
	case "nothing":
		return nil, nil
	case "fail":
		return nil, errors.New(argument)
	case "crash":
		panic(argument)
	case "session":
		s.Prompt = "full"
		s.Model = hookcell.Model{Provider: "p", Model: "m", MaxTokens: 4294967297}
		s.Concurrency = hookcell.Concurrency{Key: "k", Mode: hookcell.Skip, Debounce: "1s", Cooldown: "2s"}
		s.Checkout = hookcell.Checkout{Repository: "a/b", SHA: strings.Repeat("a", 40), Ref: "refs/pull/1/head", Base: "main"}
		s.Reply = hookcell.Reply{Type: "callback", Destination: "d"}
		return s, nil
	}
	s.WorkspacePath = "/work"
	if found, ok := find(d, do, argument); ok {
		s.Prompt = "<" + found + ">"
	}
	return s, nil
}

func find(d hookcell.Delivery, do, argument string) (found string, ok bool) {
	value := d.Get(argument)
	switch do {
	case "type":
		return []string{"", "null", "bool", "number", "string", "array", "object"}[value.Type()], value.Exists()
	case "text":
		return value.Text(), value.Type() == hookcell.String
	case "quote":
		return hookcell.Quote(value.Text()), true
	case "int":
		n, ok := value.Int()
		return strconv.FormatInt(n, 10), ok
	case "json":
		return value.JSON(), value.Exists()
	case "items":
		for item := range value.Items {
			found += item.Text()
		}
		return found, true
	case "count":
		calls++
		return strconv.Itoa(calls), true
	case "log":
		for level := hookcell.Debug; level <= hookcell.Error; level++ {
			d.Log(level, argument)
		}
	case "call":
		result, err := d.Call(argument, `{"key":"k"}`)
		var refusal *hookcell.CallError
		if !errors.As(err, &refusal) {
			return result.Get("/value").Text(), true
		}
		if !refusal.Granted {
			return "not granted", true
		}
		return "failed: " + refusal.Message, true
	}
	return "", false
}
