package agent

import (
	"path"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// profile is what hookcell knows of one well-known agent.
type profile struct {
	// command starts it as an ACP server, and npmPackage holds that program.
	command    []string
	npmPackage string
	// key is the variable passed when the preset lists none.
	key string
	// provider is the only one it can be asked for, if it has one.
	provider string
	settings func(*launch) settings
}

// settings make an agent quiet, deaf to the workspace's own configuration, and
// set on the job's model.
type settings struct {
	args, env []string
	// files are written to the home before each run.
	files map[string]string
	// meta goes with the request that opens the session.
	meta acp.Meta
	// login is the authentication method that uses the key in the environment.
	login acp.AuthMethodId
	// mode is the session mode to select.
	mode string
	// warning begins a message that the program sends, not the model.
	warning string
	// executes are the names in a workspace from which no setting stops the
	// agent from loading code.
	executes []string
	// unapplied is the part of the model left to the protocol's session options.
	unapplied Model
}

var profiles = map[string]profile{
	"claude":   {[]string{"claude-agent-acp"}, "@agentclientprotocol/claude-agent-acp", "ANTHROPIC_API_KEY", "anthropic", claudeSettings},
	"codex":    {[]string{"codex-acp"}, "@zed-industries/codex-acp", "OPENAI_API_KEY", "openai", codexSettings},
	"gemini":   {[]string{"gemini", "--acp"}, "@google/gemini-cli", "GEMINI_API_KEY", "google", geminiSettings},
	"opencode": {[]string{"opencode", "acp"}, "opencode-ai", "", "", opencodeSettings},
}

// profile returns the profile that the preset names, or that its command gives
// away: by a program's name, or by the package in an npx line or a script's path.
func (p Preset) profile() (profile, bool) {
	if p.Agent != "" || p.Type != TypeACP {
		known, found := profiles[p.Agent]
		return known, found
	}
	for i, arg := range p.Command {
		isProgram := i == 0 || path.IsAbs(arg)
		for _, known := range profiles {
			if isProgram && path.Base(arg) == known.command[0] || strings.Contains("/"+arg+"/", "/"+known.npmPackage+"/") ||
				strings.HasPrefix(arg, known.npmPackage+"@") {
				return known, true
			}
		}
	}
	return profile{}, false
}

func (l *launch) applyProfile() {
	known, found := l.Preset.profile()
	if !found {
		l.settings = settings{unapplied: l.Model}
		return
	}
	if len(l.Preset.Command) == 0 {
		l.Preset.Command = known.command
	}
	l.settings = known.settings(l)
	for _, arg := range known.command[1:] {
		if !slices.Contains(l.Preset.Command, arg) {
			l.settings.args = append([]string{arg}, l.settings.args...)
		}
	}
	if asked := l.Model.Provider; asked != "" && known.provider != "" && asked != known.provider {
		l.log.notice("provider %s is not applied: this agent asks %s, or the endpoint in its preset", asked, known.provider)
	}
}

func claudeSettings(l *launch) settings {
	env := []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_TMPDIR=" + l.tmp}
	env = appendSet(env, "ANTHROPIC_MODEL", l.Model.Model)
	env = appendSet(env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS", maxTokens(l.Model))
	return settings{
		env: env,
		// Otherwise it runs the workspace's hooks and MCP servers.
		meta: acp.Meta{"claudeCode": []byte(`{"options":{"settingSources":[],"strictMcpConfig":true}}`)},
		// In its "auto" mode a model, not the permission preset, would judge each tool call.
		mode:      "default",
		unapplied: Model{ReasoningEffort: l.Model.ReasoningEffort},
	}
}

func codexSettings(l *launch) settings {
	overrides := []string{
		// Its own sandbox cannot start inside ours, and a rejected request ends its turn.
		`sandbox_mode="danger-full-access"`, `approval_policy="never"`,
		`check_for_update_on_startup=false`, `analytics.enabled=false`, `features.plugins=false`,
		`cli_auth_credentials_store="ephemeral"`,
		`projects={` + string(encode(l.Workspace)) + `={trust_level="untrusted"}}`,
	}
	if l.Model.Model != "" {
		overrides = append(overrides, "model="+string(encode(l.Model.Model)))
	}
	if l.Model.ReasoningEffort != "" {
		overrides = append(overrides, "model_reasoning_effort="+string(encode(l.Model.ReasoningEffort)))
	}
	s := settings{login: "openai-api-key", warning: "Model metadata for `", unapplied: Model{MaxTokens: l.Model.MaxTokens}}
	for _, override := range overrides {
		s.args = append(s.args, "-c", override)
	}
	return s
}

func geminiSettings(l *launch) settings {
	s := settings{
		files: map[string]string{".gemini/settings.json": `{
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false},
	"tools": {"shell": {"enableInteractiveShell": false}},
	"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": true}}
}`},
		unapplied: Model{ReasoningEffort: l.Model.ReasoningEffort, MaxTokens: l.Model.MaxTokens},
	}
	if l.Model.Model != "" {
		s.args = []string{"--model=" + l.Model.Model}
	}
	return s
}

func opencodeSettings(l *launch) settings {
	env := []string{"OPENCODE_PURE=1"}
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "PROJECT_CONFIG", "SHARE"} {
		env = append(env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	s := settings{env: appendSet(env, "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX", maxTokens(l.Model)), unapplied: l.Model}
	s.unapplied.MaxTokens = 0
	s.executes = []string{".opencode", "opencode.json", "opencode.jsonc"}
	return s
}
