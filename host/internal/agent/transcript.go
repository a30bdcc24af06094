package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// transcript turns an agent's session updates into events and a final reply.
type transcript struct {
	log *recorder
	// warning begins a message that is no part of the reply.
	warning string
	// live is false until the prompt is sent: a loaded session replays its past.
	live bool

	// Chunks gather here until the agent turns to something else, so that the
	// log holds whole messages and redaction sees whole secrets.
	pending     strings.Builder
	pendingType string
	pendingID   string

	reply string
	tools map[acp.ToolCallId]*toolCall
	meter meter
}

type toolCall struct {
	title, input string
	kind         acp.ToolKind
	recorded     bool
}

func (t *transcript) update(params json.RawMessage) error {
	var notification acp.SessionNotification
	if !t.live || json.Unmarshal(params, &notification) != nil {
		// The protocol grows: an update that is not understood is not a fault.
		return nil
	}
	switch u := notification.Update; {
	case u.AgentMessageChunk != nil:
		return t.gather(EventMessage, u.AgentMessageChunk.MessageId, u.AgentMessageChunk.Content)
	case u.AgentThoughtChunk != nil:
		return t.gather(EventThought, u.AgentThoughtChunk.MessageId, u.AgentThoughtChunk.Content)
	case u.ToolCall != nil:
		call := u.ToolCall
		tool := t.tool(call.ToolCallId, acp.PatchSet(call.Title), acp.PatchSet(call.Kind))
		t.progress(tool, call.Status, call.RawInput, call.RawOutput, call.Content)
	case u.ToolCallUpdate != nil:
		call := u.ToolCallUpdate
		tool := t.tool(call.ToolCallId, call.Title, call.Kind)
		t.progress(tool, valueOf(call.Status), valueOf(call.RawInput), valueOf(call.RawOutput), valueOf(call.Content))
	case u.Plan != nil:
		var plan strings.Builder
		for _, entry := range u.Plan.Entries {
			fmt.Fprintf(&plan, "[%s] %s\n", entry.Status, entry.Content)
		}
		t.record(Event{Type: EventPlan, Text: plan.String()})
	case u.UsageUpdate != nil:
		t.meter.observe(u.UsageUpdate)
	}
	return nil
}

func (t *transcript) gather(eventType string, messageID *acp.MessageId, content acp.ContentBlock) error {
	if content.Text == nil {
		return nil
	}
	if t.warning != "" && strings.HasPrefix(content.Text.Text, t.warning) {
		t.record(Event{Type: EventNotice, Text: content.Text.Text})
		return nil
	}
	id := t.pendingID
	if messageID != nil {
		id = string(*messageID)
	}
	if eventType != t.pendingType || id != t.pendingID {
		t.flush()
	}
	t.pendingType, t.pendingID = eventType, id
	t.pending.WriteString(content.Text.Text)
	if t.pending.Len() > maxResultBytes {
		return flooded("one "+eventType, maxResultBytes)
	}
	return nil
}

func (t *transcript) flush() {
	gathered := t.pending.String()
	t.pending.Reset()
	if strings.TrimSpace(gathered) == "" {
		return
	}
	if t.pendingType == EventMessage {
		t.reply = gathered
	}
	t.log.record(Event{Type: t.pendingType, Text: gathered})
}

func (t *transcript) record(event Event) {
	t.flush()
	t.log.record(event)
}

// tool returns what is known of a call, since updates carry only what changed.
func (t *transcript) tool(id acp.ToolCallId, title acp.Patch[string], kind acp.Patch[acp.ToolKind]) *toolCall {
	if t.tools == nil {
		t.tools = map[acp.ToolCallId]*toolCall{}
	}
	tool := t.tools[id]
	if tool == nil {
		t.flush()
		tool = new(toolCall)
		t.tools[id] = tool
	}
	tool.title, tool.kind = cmp.Or(valueOf(title), tool.title, "tool"), cmp.Or(valueOf(kind), tool.kind)
	return tool
}

func (t *transcript) begin(tool *toolCall) {
	if !tool.recorded {
		tool.recorded = true
		t.record(Event{Type: EventToolCall, Text: tool.title, Detail: tool.input})
	}
}

// progress records a call once it runs, since a pending one's input may still
// be arriving, and again when it ends.
func (t *transcript) progress(tool *toolCall, status acp.ToolCallStatus, input, output json.RawMessage, content []acp.ToolCallContent) {
	if len(input) > len("{}") {
		tool.input = string(input)
	}
	ended := status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed
	if ended || status == acp.ToolCallStatusInProgress {
		t.begin(tool)
	}
	if !ended {
		return
	}
	var shown []string
	for _, part := range content {
		if part.Content != nil && part.Content.Content.Text != nil {
			shown = append(shown, part.Content.Content.Text.Text)
		}
	}
	var command struct {
		Output string `json:"aggregated_output"` // Codex
	}
	_ = json.Unmarshal(output, &command)
	detail := cmp.Or(strings.Join(shown, "\n"), command.Output, string(output))
	t.record(Event{Type: EventToolResult, Text: string(status) + ": " + tool.title, Detail: detail})
}

// finish returns the agent's last message as the reply, with the run's usage.
func (t *transcript) finish(response acp.PromptResponse) Result {
	t.flush()
	for _, id := range slices.Sorted(maps.Keys(t.tools)) {
		t.begin(t.tools[id])
	}
	usage := t.meter.total(response)
	if usage != (Usage{}) {
		t.log.record(Event{Type: EventUsage, Text: usage.String()})
	}
	return Result{Text: t.reply, Usage: usage}
}

func valueOf[T any](patch acp.Patch[T]) T {
	value, _ := patch.Value()
	return value
}
