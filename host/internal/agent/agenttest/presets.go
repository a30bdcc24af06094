package agenttest

import (
	"cmp"
	"os"
	"strings"

	"github.com/hookcell/hookcell/host/internal/agent"
)

// Key is the model key in every preset. It opens nothing.
const Key = "dummy-model-key-0123456789"

// Agents lists the agents to test: those that .ci/install fetches, or the ones
// that HOOKCELL_TEST_AGENTS names, separated by commas.
func Agents() []string {
	return strings.Split(cmp.Or(os.Getenv("HOOKCELL_TEST_AGENTS"), "claude,codex"), ",")
}

// Preset returns a preset that points claude, codex, gemini or opencode at the
// model. The agent's program must be on PATH.
func (m *Model) Preset(name string) agent.Preset {
	preset := agent.Preset{Type: agent.TypeACP}
	switch name {
	case "claude":
		preset.Command = []string{"claude-agent-acp"}
		preset.Env = []string{"ANTHROPIC_API_KEY=" + Key, "ANTHROPIC_BASE_URL=" + m.URL}
	case "codex":
		preset.Command = []string{"codex-acp", "-c", "openai_base_url=" + encode(m.URL+"/v1")}
		preset.Env = []string{"OPENAI_API_KEY=" + Key}
	case "gemini":
		preset.Agent = name
		preset.Env = []string{"GEMINI_API_KEY=" + Key, "GOOGLE_GEMINI_BASE_URL=" + m.URL}
	case "opencode":
		preset.Agent = name
		preset.Env = []string{"OPENCODE_CONFIG_CONTENT=" + encode(object{
			"model": "mock/small",
			"provider": object{"mock": object{
				"npm":     "@ai-sdk/openai-compatible",
				"options": object{"baseURL": m.URL + "/v1", "apiKey": Key},
				"models":  object{"small": object{}, "large": object{}},
			}},
		})}
	}
	return preset
}

// PresetYAML returns [Model.Preset] as one line for a config file.
func (m *Model) PresetYAML(name string) string {
	preset := m.Preset(name)
	if preset.Agent != "" {
		return encode(object{"type": preset.Type, "agent": preset.Agent, "env": preset.Env})
	}
	return encode(object{"type": preset.Type, "command": preset.Command, "env": preset.Env})
}
