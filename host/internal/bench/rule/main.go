// Command rule is the benchmarks' rule. It asks for a session when a pull
// request of its repository is ready for review.
package main

import hookcell "github.com/hookcell/hookcell/sdk/go"

func init() { hookcell.Handle(filter) }

func main() {}

func filter(d hookcell.Delivery) (*hookcell.Session, error) {
	// Reading the id makes every call unlike the last, so none can be skipped.
	if d.Config("/readID").Bool() && d.ID().Is("") {
		return nil, nil
	}
	// All three fields are read whatever the first says.
	event, action := d.Event().Is("pull_request"), d.Payload("/action").Is("ready_for_review")
	if !d.Config("/repository").SameText(d.Payload("/repository/full_name")) || !event || !action {
		return nil, nil
	}
	return &hookcell.Session{
		WorkspacePath: d.Config("/workspacePath").Text(), Title: "Review", Prompt: "Review the pull request.",
		AgentPreset: d.Config("/agentPreset").Text(), PermissionPreset: hookcell.ReadOnly,
	}, nil
}
