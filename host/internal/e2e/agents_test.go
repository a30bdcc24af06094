package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/confine"
	"github.com/hookcell/hookcell/host/internal/doctor"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func needLandlock(t *testing.T) {
	if _, _, err := confine.Support(); err != nil {
		t.Skip(err)
	}
}

// awaitNewestEnded returns the newest of count sessions once it has ended.
func awaitNewestEnded(h *hosttest.Host, count int) (newest api.Session) {
	h.Await("the session to end", func() bool {
		sessions := h.Sessions()
		if len(sessions) < count {
			return false
		}
		newest = sessions[0]
		return newest.Status != "queued" && newest.Status != "running"
	})
	return newest
}

func TestAnAgentUnderTheDefaultRootReachesNoSecretOfTheHost(t *testing.T) {
	needLandlock(t)
	h := hosttest.Start(t, hosttest.Options{SQLite: true, Env: []string{"MODEL_KEY=sk-the-model-key"}, Config: `
workspaces: {}
agentPresets:
  script: {type: exec, command: [sh, $DIR/agent.sh], env: [MODEL_KEY]}`})
	h.WriteFile("agent.sh", fmt.Sprintf(`cat code; echo "$MODEL_KEY$HOOKCELL_TOKEN$GITHUB_WEBHOOK_SECRET"
		for path in ../../hookcell.db ../../../hookcell.yaml /proc/%d/environ; do cat $path >/dev/null || echo closed; done`, h.PID()))
	h.Workspace = filepath.Dir(h.WriteFile("data/workspaces/api/code", "code\n"))
	h.AddReview("review", map[string]any{"agentPreset": "script"}, "--agent", "script", "--workspace", h.Workspace)
	h.Send("pull_request", "one", hosttest.PullRequest(t, 1))
	session := awaitNewestEnded(h, 1)
	require.Equal(t, "code\n[redacted]\nclosed\nclosed\nclosed", strings.TrimSpace(session.Result), "%+v", session)
}

func TestDoctor(t *testing.T) {
	needLandlock(t)
	h := hosttest.Start(t, hosttest.Options{Config: `agentPresets: {script: {type: exec, command: [cat]}}`})
	healthy := h.CLI("doctor")
	require.Regexp(t, `ok +agent script +found /`, healthy)
	require.Regexp(t, `confinement +Landlock version`, healthy)

	require.NoError(t, os.Chmod(h.WriteFile("loose", "a secret that others can read"), 0o644))
	h.WriteConfig(`
workspaces: {roots: [$DIR/nowhere]}
sources:
  - {source: unset, kind: github, path: /a, secretEnv: NO_SUCH_SECRET}
  - {source: loose, kind: github, path: /b, secretFile: $DIR/loose}
agentPresets:
  missing: {type: exec, command: [no-such-agent]}
  keyless: {type: exec, command: [cat], env: [NO_SUCH_KEY]}
  crashing: {type: acp, command: [sh, -c, "echo out of order >&2; exit 3"]}
  unconfined: {type: exec, command: [cat], wrapper: [env]}`)
	command := h.Command("doctor", "--json")
	output, _ := command.Output()
	require.Equal(t, 1, command.ProcessState.ExitCode())
	var report struct{ Findings []doctor.Finding }
	require.NoError(t, json.Unmarshal(output, &report))
	last := map[string]string{}
	for _, finding := range report.Findings {
		last[finding.Check] = finding.Status + ": " + finding.Detail
	}
	for check, want := range map[string]string{
		"source unset":     "^failed: NO_SUCH_SECRET is not set",
		"source loose":     "^warning: other users can read",
		"workspace root":   "^failed: .*no such file",
		"agent missing":    "^failed: .*not on the host's PATH",
		"agent keyless":    "^failed: .*NO_SUCH_KEY",
		"agent crashing":   "(?s)^failed: .*exit status 3.*out of order",
		"agent unconfined": "^failed: an agent could write a read-only workspace, read .*/data",
	} {
		require.Regexp(t, want, last[check])
	}

	h.WriteConfig("agentPreset: {}")
	require.Regexp(t, `failed +config .*agentPreset`, h.CLIError("doctor"))
}
