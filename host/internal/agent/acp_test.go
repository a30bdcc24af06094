package agent

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
)

// protocol lets a shell script play an agent. "heard" puts the host's last
// message in the log.
const protocol = `
n=0
next() { read -r line; n=$((n+1)); }
reply() { echo '{"jsonrpc":"2.0","id":'$n',"result":'"$1"'}'; }
update() { echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"'$1'",'"$2"'}}}'; }
say() { update agent_message_chunk '"content":{"type":"text","text":"'"$1"'"}'; }
ask() { echo '{"jsonrpc":"2.0","id":"q","method":"'$1'","params":{"sessionId":"s",'"$2"'}}'; read -r line; heard; }
heard() { printf '%s\n' "$line" >&2; }
hello() { next; reply '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'; }
open() { hello; next; reply '{"sessionId":"s"'"$1"'}'; next; }
end() { reply '{"stopReason":"end_turn"'"$1"'}'; }
`

func (s *site) play(ctx context.Context, script string) (Result, error) {
	s.job.Preset = Preset{Type: TypeACP, Command: []string{"sh", "-c", protocol + script}}
	return s.start(ctx)
}

func TestConversationBecomesEventsAndAResult(t *testing.T) {
	s := newSite(t)
	s.secrets.Add("sk-the-model-key")
	result, err := s.play(t.Context(), `open
		update agent_thought_chunk '"content":{"type":"text","text":"Hmm."}'
		say "Let me "; say "look."
		update plan '"entries":[{"content":"Read","status":"pending","priority":"high"}]'
		update tool_call '"toolCallId":"1","title":"Shell","status":"pending"'
		update tool_call_update '"toolCallId":"1","title":"ls","status":"in_progress","rawInput":{"command":"ls"}'
		update from_a_later_version '"x":1'
		update tool_call_update '"toolCallId":"1","status":"completed","content":[{"type":"content","content":{"type":"text","text":"code"}}]'
		update usage_update '"used":10,"size":100,"cost":{"amount":0.5,"currency":"USD"}'
		say "It is sk-the-"; say "model-key."
		end ',"usage":{"inputTokens":30,"outputTokens":7,"totalTokens":40}'`)
	require.NoError(t, err)
	require.Equal(t, "It is [redacted].", result.Text)
	require.Equal(t, Usage{InputTokens: 30, OutputTokens: 7, TotalTokens: 40, CostUSD: 0.5}, result.Usage)
	require.Equal(t, `thought: Hmm.
message: Let me look.
plan: [pending] Read
tool-call: ls {"command":"ls"}
tool-result: completed: ls code
message: It is [redacted].
usage: 40 tokens (30 in, 7 out), $0.5000
`, s.log())

	s.job.Resume = result.Resume
	result, err = s.play(t.Context(), `hello; next; heard; say "Replayed."; reply '{}'; next
		update usage_update '"used":10,"size":100'; update usage_update '"used":15,"size":100,"cost":{"amount":0.75,"currency":"USD"}'
		say "More."; end`)
	require.NoError(t, err)
	require.Equal(t, "More.", result.Text)
	require.Equal(t, Usage{TotalTokens: 25, CostUSD: 0.25}, result.Usage, "only this run's share")
	require.Contains(t, s.log(), `"method":"session/load"`)
	require.NotContains(t, s.log(), "Replayed")

	require.NoError(t, s.Remove("one"))
	_, err = s.start(t.Context())
	require.ErrorContains(t, err, "the earlier conversation is not on this node")
}

func TestRequestsAreAnsweredFromThePreset(t *testing.T) {
	const options = `"options":[{"optionId":"ever","name":"","kind":"allow_always"},` +
		`{"optionId":"no","name":"","kind":"reject_once"},{"optionId":"yes","name":"","kind":"allow_once"}]`
	for _, c := range []struct{ permission, kind, options, want, logged string }{
		{abi.PermissionReadOnly, "edit", options, `"optionId":"no"`, "rejected under read-only: Do it"},
		{abi.PermissionReadOnly, "execute", options, `"optionId":"yes"`, "allowed under read-only: Do it"},
		{abi.PermissionWorkspaceWrite, "edit", options, `"optionId":"yes"`, "allowed under workspace-write: Do it"},
		{abi.PermissionWorkspaceWrite, "edit", `"options":[]`, `"outcome":"cancelled"`, "cancelled"},
	} {
		s := newSite(t)
		s.job.Permission = c.permission
		_, err := s.play(t.Context(), `open
			update tool_call '"toolCallId":"1","title":"Do it","kind":"`+c.kind+`"'
			ask session/request_permission '"toolCall":{"toolCallId":"1"},`+c.options+`'
			ask fs/write_text_file '"path":"'$PWD'/new","content":"x"'
			end`)
		require.NoError(t, err)
		require.Contains(t, s.log(), c.want)
		require.Contains(t, s.log(), "permission: "+c.logged)
		require.Contains(t, s.log(), "Method not found")
		require.NoFileExists(t, s.path("workspaces/api/new"))
	}
}

func TestModelSelection(t *testing.T) {
	option := func(current string) string {
		return `"configOptions":[{"id":"m","name":"","category":"model","type":"select","currentValue":"` + current +
			`","options":[{"value":"small","name":""},{"value":"acme/large","name":""}]}]`
	}
	offer := `open ',` + option("small") + `'; heard; `
	s := newSite(t)
	s.job.Model = Model{Provider: "acme", Model: "large", ReasoningEffort: "high", MaxTokens: 9}
	_, err := s.play(t.Context(), offer+`reply '{`+option("acme/large")+`}'; next; end`)
	require.NoError(t, err)
	require.Contains(t, s.log(), `"value":"acme/large"`)
	require.Contains(t, s.log(), "notice: reasoningEffort high is not applied")
	require.Contains(t, s.log(), "notice: maxTokens 9 is not applied")

	_, err = s.play(t.Context(), offer+`reply '{`+option("small")+`}'`)
	require.ErrorContains(t, err, "cannot use the model large: it chose small instead")
	_, err = s.play(t.Context(), `open`)
	require.ErrorContains(t, err, "cannot use the model large: it has no model option")
	s.job.Model.Model = "huge"
	_, err = s.play(t.Context(), offer)
	require.ErrorContains(t, err, "cannot use the model huge: it offers only small, acme/large")
}

func TestABadAgentFailsWithItsCause(t *testing.T) {
	for want, script := range map[string]string{
		"exit status 7\nlast lines of stderr:\nno key": `echo no key >&2; exit 7`,
		"exit status 137 (killed)":                     `open; say "Half"; kill -KILL $$`,
		"left without an answer":                       `open; exec >&-; sleep 600`,
		"this line is not JSON-RPC: Welcome!":          `echo Welcome!; sleep 600`,
		"protocol version 9":                           `next; reply '{"protocolVersion":9}'`,
		"without an id":                                `hello; next; reply '{"sessionId":""}'`,
		"it answered request 99":                       `open; n=99; end`,
		"its answer to session/prompt":                 `open; reply '"done"'`,
		"its permission request":                       `open; ask session/request_permission '"toolCall":7'`,
		`stop reason "max_tokens"`:                     `open; reply '{"stopReason":"max_tokens"}'`,
		"failed session/prompt: Overloaded":            `open; echo '{"jsonrpc":"2.0","id":3,"error":{"code":1,"message":"Overloaded"}}'`,
		"16 MiB of one protocol message":               `cat /dev/zero`,
		"1 MiB of one message":                         `open; yes "$(say ` + strings.Repeat("x", 9000) + `)"`,
		"64 MiB of protocol messages":                  `open; yes '` + strings.Repeat(" ", 9000) + `'`,
	} {
		_, err := newSite(t).play(t.Context(), script)
		require.ErrorContains(t, err, want)
	}
}

func TestAnAgentThatNeverAnswersIsGivenUp(t *testing.T) {
	defer func(usual time.Duration) { startTimeout = usual }(startTimeout)
	startTimeout = 10 * time.Millisecond
	_, err := newSite(t).play(t.Context(), `sleep 600`)
	require.ErrorContains(t, err, "did not open a session within 10ms")
}

func TestAFullLogLosesNoResult(t *testing.T) {
	s := newSite(t)
	result, err := s.play(t.Context(), `open
		yes "$(update plan '"entries":[{"content":"Again","status":"pending","priority":"low"}]')" | head -n 9500
		say "Done."; end`)
	require.NoError(t, err)
	require.Equal(t, "Done.", result.Text)
	require.Len(t, s.events, 9001)
	require.Contains(t, s.events[9000].Text, "the log is full")
}

func TestACancelledRunStillReportsUsage(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.onEvent = func(Event) { cancel() }
	result, err := s.play(ctx, `trap '' TERM; open; update usage_update '"used":12,"size":100'; echo working >&2; read -r line; heard; sleep 600`)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, `"method":"session/cancel"`)
	require.EqualValues(t, 12, result.Usage.TotalTokens)
}

func TestProbeSendsNoPrompt(t *testing.T) {
	s := newSite(t)
	script := protocol + `next; reply '{"protocolVersion":1,"agentInfo":{"name":"tiny","version":"2"}}'; next; reply '{"sessionId":"s"}'; next; heard`
	found, err := s.Probe(t.Context(), Preset{Type: TypeACP, Command: []string{"sh", "-c", script}}, Model{}, func(event Event) {
		t.Errorf("unexpected event %v", event)
	})
	require.NoError(t, err)
	require.Equal(t, "tiny 2 opened a session", found)
}
