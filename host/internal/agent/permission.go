package agent

import (
	"slices"

	"github.com/coder/acp-go-sdk"

	"github.com/hookcell/hookcell/abi"
)

var writingTools = []acp.ToolKind{acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove}

// decide answers a permission request from the permission preset. It rejects
// only what is bound to fail: the operating system is what enforces the preset,
// so even a shell command is safe to allow.
func (c *conversation) decide(request acp.RequestPermissionRequest) acp.RequestPermissionResponse {
	tool := c.transcript.tool(request.ToolCall.ToolCallId, request.ToolCall.Title, request.ToolCall.Kind)
	verdict, wanted := "allowed", []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways}
	if c.Permission == abi.PermissionReadOnly && slices.Contains(writingTools, tool.kind) {
		verdict, wanted = "rejected", []acp.PermissionOptionKind{acp.PermissionOptionKindRejectOnce, acp.PermissionOptionKindRejectAlways}
	}
	outcome := acp.RequestPermissionOutcome{Cancelled: &acp.RequestPermissionOutcomeCancelled{}}
	if option, found := optionOfKind(request.Options, wanted); found {
		outcome = acp.RequestPermissionOutcome{Selected: &acp.RequestPermissionOutcomeSelected{OptionId: option}}
	} else {
		verdict = "cancelled for want of a fitting option"
	}
	c.transcript.begin(tool)
	c.transcript.record(Event{Type: EventPermission, Text: verdict + " under " + c.Permission + ": " + tool.title})
	return acp.RequestPermissionResponse{Outcome: outcome}
}

// optionOfKind goes by kind because ids and order differ between agents.
func optionOfKind(options []acp.PermissionOption, kinds []acp.PermissionOptionKind) (acp.PermissionOptionId, bool) {
	for _, kind := range kinds {
		for _, option := range options {
			if option.Kind == kind {
				return option.OptionId, true
			}
		}
	}
	return "", false
}
