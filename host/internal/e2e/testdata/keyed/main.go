// Command keyed asks for a session for each payload that has a key. Sessions
// with one key queue behind each other.
package main

import hookcell "github.com/hookcell/hookcell/sdk/go"

func init() { hookcell.Handle(keyed) }

func main() {}

func keyed(d hookcell.Delivery) (*hookcell.Session, error) {
	key := d.Payload("/key")
	if !key.Exists() {
		return nil, nil
	}
	return &hookcell.Session{
		WorkspacePath: d.Config("/workspacePath").Text(), AgentPreset: "agent", PermissionPreset: hookcell.ReadOnly,
		Title: key.Text(), Prompt: key.Text() + " " + d.ID().Text() + "\n", Concurrency: hookcell.Concurrency{Key: key.Text()},
	}, nil
}
