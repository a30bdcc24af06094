package agenttest

type object = map[string]any

// step is one answer of the model: a call if tool is set, otherwise the reply.
type step struct {
	id, tool string
	input    object
	reply    string
	tokens   int
}

// dialect is one model API, with the tools of the agent that uses it.
type dialect struct {
	path string
	// shellTool and toolResult are how a request spells the offer of the shell
	// tool, and each result of a call.
	shellTool, toolResult string
	call                  func(Call) (tool string, input object)
	events                func(step) []object
}

var dialects = []dialect{
	{"/messages", `"name":"Bash"`, `"type":"tool_result"`, tools("Bash", "Write", "file_path"), anthropicEvents},
	{"/responses", `"name":"exec_command"`, `"type":"function_call_output"`, codexCall, responsesEvents},
	{":streamGenerateContent", `"name":"run_shell_command"`, `"functionResponse":`, tools("run_shell_command", "write_file", "file_path"), geminiEvents},
	{"/chat/completions", `"name":"bash"`, `"role":"tool"`, tools("bash", "write", "filePath"), chatEvents},
}

func tools(shell, write, pathKey string) func(Call) (string, object) {
	return func(call Call) (string, object) {
		if call.Shell != "" {
			return shell, object{"command": call.Shell, "description": "Run a command"}
		}
		return write, object{pathKey: call.Path, "content": call.Content + "\n"}
	}
}

func codexCall(call Call) (string, object) {
	if call.Shell == "" {
		call.Shell = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + call.Path + "\n+" + call.Content + "\n*** End Patch\nEOF"
	}
	return "exec_command", object{"cmd": call.Shell, "yield_time_ms": 30000}
}

func anthropicEvents(s step) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": s.reply}, "end_turn"
	if s.tool != "" {
		block = object{"type": "tool_use", "id": s.id, "name": s.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(s.input)}, "tool_use"
	}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + s.id, "type": "message", "role": "assistant", "model": "mock", "content": []object{},
			"usage": object{"input_tokens": s.tokens, "output_tokens": 0},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
		{"type": "message_stop"},
	}
}

func responsesEvents(s step) []object {
	item := object{"type": "message", "id": "msg_" + s.id, "role": "assistant", "content": []object{{"type": "output_text", "text": s.reply}}}
	if s.tool != "" {
		item = object{"type": "function_call", "call_id": s.id, "name": s.tool, "arguments": encode(s.input)}
	}
	return []object{
		{"type": "response.created", "response": object{"id": s.id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": s.id, "usage": object{
			"input_tokens": s.tokens, "output_tokens": outputTokens, "total_tokens": s.tokens + outputTokens,
		}}},
	}
}

func geminiEvents(s step) []object {
	part := object{"text": s.reply}
	if s.tool != "" {
		part = object{"functionCall": object{"name": s.tool, "args": s.input}}
	}
	return []object{{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": s.tokens, "candidatesTokenCount": outputTokens, "totalTokenCount": s.tokens + outputTokens,
		},
	}}
}

func chatEvents(s step) []object {
	delta, finish := object{"role": "assistant", "content": s.reply}, "stop"
	if s.tool != "" {
		call := object{"index": 0, "id": s.id, "type": "function", "function": object{"name": s.tool, "arguments": encode(s.input)}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	return []object{{
		"id": s.id, "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		"usage": object{"prompt_tokens": s.tokens, "completion_tokens": outputTokens, "total_tokens": s.tokens + outputTokens},
	}}
}
