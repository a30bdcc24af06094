// Command parrot is a rule that repeats a payload's text wherever a rule can put text.
package main

import (
	"errors"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

func init() { hookcell.Handle(parrot) }

func main() {}

func parrot(d hookcell.Delivery) (*hookcell.Session, error) {
	text := d.Payload("/text").Text()
	d.Log(hookcell.Warn, text)
	if d.Payload("/fail").Bool() {
		return nil, errors.New(text)
	}
	return &hookcell.Session{
		WorkspacePath: d.Config("/workspacePath").Text(), AgentPreset: "scripted", PermissionPreset: hookcell.WorkspaceWrite,
		Title: text, Prompt: text, Concurrency: hookcell.Concurrency{Key: d.Payload("/key").Text(), Mode: "queue"},
	}, nil
}
