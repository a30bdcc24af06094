package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
)

// can reports whether the agent succeeds at a shell command.
func (s *site) can(command string) bool {
	s.t.Helper()
	result, err := s.shell(`if (` + command + `) >/dev/null; then printf yes; else printf no; fi`)
	require.NoError(s.t, err)
	return result.Text == "yes"
}

func TestPermissionPresets(t *testing.T) {
	for permission, may := range map[string]struct{ workspace, elsewhere bool }{
		abi.PermissionReadOnly:       {},
		abi.PermissionWorkspaceWrite: {workspace: true},
		abi.PermissionFullAccess:     {workspace: true, elsewhere: true},
	} {
		t.Run(permission, func(t *testing.T) {
			s := newSite(t)
			s.job.Permission = permission
			s.write("data/agents/two/home/notes", "private")
			s.write("data/checkouts/copies/two/code", "private")
			s.write("operator/.ssh/key", "private")
			s.write("workspaces/other/code", "code")
			t.Setenv("HOME", s.path("operator"))

			require.True(t, s.can(`cat code /etc/passwd && echo >"$HOME/a" && mv "$HOME/a" "$TMPDIR"`))
			require.Equal(t, may.workspace, s.can(`echo >new`))
			require.Equal(t, may.workspace, s.can(`: >code`))
			require.Equal(t, may.workspace, s.can(`rm code`))
			require.Equal(t, may.elsewhere, s.can(`cat ../other/code`))
			require.Equal(t, may.elsewhere, s.can(`echo >../other/new`))
			for _, private := range []string{
				"$1/data/hookcell.db", "$1/hookcell.yaml", "$1/operator/.ssh/key", "$1/data/agents/two/home/notes",
				"$1/data/checkouts/copies/two/code", fmt.Sprintf("/proc/%d/environ", os.Getpid()), "/proc/$PPID/environ",
			} {
				require.False(t, s.can(`cat "`+private+`"`), private)
				require.Contains(t, s.log(), "Permission denied", private)
			}
			require.False(t, s.can(`ls "$1/data"`))
			require.False(t, s.can(`ln -s "$1/data/hookcell.db" "$HOME/db" && cat "$HOME/db"`))
			require.False(t, s.can(`ln "$1/data/hookcell.db" "$HOME/db" && cat "$HOME/db"`))
		})
	}
}

func TestACheckoutIsItsSessionsAlone(t *testing.T) {
	s := newSite(t)
	s.write("data/checkouts/copies/one/code", "code")
	s.job.Workspace = s.path("data/checkouts/copies/one")
	require.True(t, s.can(`cat code`))
	require.False(t, s.can(`ls ..`))

	s.job.SessionID = "two"
	_, err := s.shell(`true`)
	require.ErrorContains(t, err, "is inside "+s.path("data"))
}

func TestTheDefaultRootOpensNothingElseOfTheDataFolder(t *testing.T) {
	s := newSite(t)
	s.job.Workspace = filepath.Dir(s.write("data/workspaces/api/code", "code"))
	require.True(t, s.can(`cat code`))
	require.False(t, s.can(`cat ../../hookcell.db`))
}

func TestOpencodeGetsNoWorkspaceThatCouldHoldItsPlugins(t *testing.T) {
	s := newSite(t)
	s.write("workspaces/api/.opencode/plugin/x.js", "")
	s.job.Preset = Preset{Type: TypeACP, Agent: "opencode"}
	_, err := s.start(t.Context())
	require.ErrorContains(t, err, "would run the plugins in the workspace's .opencode")
}

func TestUnsafeWorkspacesAreRefused(t *testing.T) {
	s := newSite(t)
	s.write("workspaces/home/.profile", "")
	t.Setenv("HOME", s.path("workspaces/home"))
	require.NoError(t, os.Symlink(s.path("data"), s.path("workspaces/swapped")))
	require.NoError(t, os.Symlink(s.write("workspaces/api/secret", "private"), s.path("secret-file")))
	s.Hide(s.path("secret-file"))
	for workspace, want := range map[string]string{
		".":                  "would expose " + s.path("data"),
		"workspaces/api":     "would expose " + s.path("workspaces/api/secret"),
		"workspaces/home":    "would expose " + s.path("workspaces/home"),
		"workspaces/swapped": "now leads to " + s.path("data"),
		"workspaces/gone":    "no such file",
	} {
		s.job.Workspace = s.path(workspace)
		_, err := s.shell(`true`)
		require.ErrorContains(t, err, want, workspace)
	}
}

func TestTheInstallationAndTheListedPathsAreReadable(t *testing.T) {
	s := newSite(t)
	s.write("lib/helper", "echo helper")
	s.write("lib/token", "private")
	s.write("runbooks/disk", "runbook")
	s.Hide(s.path("lib/token"))
	script := s.write("bin/agent", fmt.Sprintf("#!/usr/bin/env sh\ncd %s\n. lib/helper\ncat lib/token hookcell.yaml runbooks/disk\ntrue", s.root))

	for _, command := range [][]string{{script}, {"sh", script}} {
		s.job.Preset = Preset{Type: TypeExec, Command: command}
		result, err := s.start(t.Context())
		require.NoError(t, err)
		require.Equal(t, "helper\n", result.Text)
	}

	s.job.Preset.Read = []string{s.path("runbooks")}
	result, err := s.start(t.Context())
	require.NoError(t, err)
	require.Equal(t, "helper\nrunbook", result.Text)

	s.job.Preset.Read = []string{s.root}
	_, err = s.start(t.Context())
	require.ErrorContains(t, err, "would expose")
}

func TestAWrapperTakesThePlaceOfLandlock(t *testing.T) {
	s := newSite(t)
	s.job.Preset.Wrapper = []string{"env", "MOUNT={bind} {workspace}:{access}"}
	result, err := s.shell(`echo "$MOUNT"; cat "$1/hookcell.yaml"`)
	require.NoError(t, err)
	require.Equal(t, "--ro-bind "+s.job.Workspace+":ro\nprivate", result.Text)
}

func TestPresetValidate(t *testing.T) {
	require.NoError(t, Preset{Type: TypeACP, Agent: "codex"}.Validate())
	run := []string{"run"}
	for want, preset := range map[string]Preset{
		"type must be":                   {},
		"takes no other key":             {Type: TypeInbox, Command: run},
		"command must name":              {Type: TypeExec},
		"claude, codex, gemini":          {Type: TypeACP, Agent: "clade"},
		"agent needs type acp":           {Type: TypeExec, Agent: "claude"},
		`"$KEY" is not a variable name`:  {Type: TypeExec, Command: run, Env: []string{"$KEY"}},
		"HOOKCELL_TOKEN is the host's":   {Type: TypeExec, Command: run, Env: []string{"HOOKCELL_TOKEN"}},
		`"docs" must be an absolute pat`: {Type: TypeExec, Command: run, Read: []string{"docs"}},
	} {
		require.ErrorContains(t, preset.Validate(), want)
	}
}

func TestKnownAgentsAreRecognisedByTheirCommand(t *testing.T) {
	for want, commands := range map[string][][]string{
		"claude-agent-acp": {{"claude-agent-acp"}, {"node", "/x/node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js"}},
		"codex-acp":        {{"/usr/local/bin/codex-acp"}, {"npx", "-y", "@zed-industries/codex-acp@0.16.0"}},
		"gemini":           {{"gemini", "--acp"}},
		"opencode":         {{"npx", "opencode-ai", "acp"}},
	} {
		for _, command := range commands {
			known, found := Preset{Type: TypeACP, Command: command}.profile()
			require.True(t, found, command)
			require.Equal(t, want, known.command[0])
		}
	}
	_, found := Preset{Type: TypeACP, Command: []string{"my-agent", "--model", "gemini"}}.profile()
	require.False(t, found)
}
