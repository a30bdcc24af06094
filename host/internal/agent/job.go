package agent

import "github.com/hookcell/hookcell/host/api"

// Job is one run of a session: its first prompt, a retry or a follow-up.
type Job struct {
	SessionID string
	Preset    Preset
	// Permission is a permission preset, such as abi.PermissionReadOnly.
	Permission string
	// Workspace is the real path of the working directory.
	Workspace string
	Prompt    string
	Model     Model
	// Resume, from an earlier [Result], continues that conversation. Without
	// it the agent starts with an empty home.
	Resume string
}

// Model selects a model. The agent chooses whatever is left unset.
type Model = api.Model

// Result is what a run produced.
type Result struct {
	// Text is the final reply: printable UTF-8 of at most 1 MiB, redacted.
	Text  string
	Usage Usage
	// Resume is empty when the agent cannot load a session.
	Resume string
}

// Usage is what the agent reported for one run. Agents that know only a total
// leave the parts zero.
type Usage struct {
	InputTokens  int64
	OutputTokens int64
	TotalTokens  int64
	CostUSD      float64
}

// Event is one entry of a session's log. Its strings are printable UTF-8 and
// redacted.
type Event struct {
	Type string
	Text string
	// Detail is the input or the output of a tool call.
	Detail string
}

// The event types.
const (
	EventMessage    = "message"
	EventThought    = "thought"
	EventPlan       = "plan"
	EventToolCall   = "tool-call"
	EventToolResult = "tool-result"
	EventPermission = "permission"
	EventUsage      = "usage"
	EventStderr     = "stderr"
	// EventNotice is the host speaking, as about a setting the agent lacks.
	EventNotice = "notice"
)
