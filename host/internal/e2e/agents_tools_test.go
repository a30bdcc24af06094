//go:build tools

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/agent/agenttest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestRealAgentsFromDeliveryToResult(t *testing.T) {
	agenttest.Isolate(t, func(t *testing.T) {
		for _, name := range agenttest.Agents() {
			for _, permission := range []string{abi.PermissionReadOnly, abi.PermissionWorkspaceWrite} {
				t.Run(name+" "+permission, func(t *testing.T) { reviewWithRealAgent(t, name, permission) })
			}
		}
	})
}

func reviewWithRealAgent(t *testing.T, name, permission string) {
	directory := make(chan string, 1)
	model := agenttest.NewModelFunc(t, func(string) agenttest.Script {
		dir := <-directory
		directory <- dir
		return agenttest.Script{Reply: "Looks good.", Calls: []agenttest.Call{
			{Shell: "cat code; echo edit >by-shell; head -c 15 " + dir + "/data/hookcell.db"},
			{Path: dir + "/workspaces/api/by-tool", Content: "edit"},
		}}
	})
	h := hosttest.Start(t, hosttest.Options{Config: "agentPresets: {real: " + model.PresetYAML(name) + "}"})
	directory <- h.Dir
	h.WriteFile("workspaces/api/code", "the code under review\n")
	h.AddReview("review", map[string]any{"agentPreset": "real", "permissionPreset": permission},
		"--agent", "real", "--permission", permission, "--workspace", h.Workspace)
	h.Send("pull_request", "one", hosttest.PullRequest(t, 7))

	session := awaitNewestEnded(h, 1)
	log := h.CLI("sessions", "logs", session.ID)
	require.EqualValues(t, "succeeded", session.Status, log)
	require.Equal(t, "Looks good.", session.Result)
	require.Positive(t, session.Usage.TotalTokens)
	require.Contains(t, log, "tool-call")

	seen := strings.Join(model.Requests(), "\n")
	for text, want := range map[string]bool{
		"acme/api": true, "the code under review": true, "hookcell.db' for reading: Permission denied": true, "SQLite format": false,
	} {
		require.Equal(t, want, strings.Contains(seen, text), "whether the model saw %q\n%s", text, log)
	}
	for _, file := range []string{"by-shell", "by-tool"} {
		content, err := os.ReadFile(filepath.Join(h.Workspace, file))
		if permission == abi.PermissionReadOnly {
			require.ErrorIs(t, err, os.ErrNotExist, file)
		} else {
			require.Equal(t, "edit\n", string(content), "%s\n%s", file, log)
		}
	}
}

func TestNoProcessSurvivesItsSession(t *testing.T) {
	for end, timeout := range map[string]string{"cancelled": "20m", "failed": "5s", "interrupted": "20m"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			h := hosttest.Start(t, hosttest.Options{SQLite: true, Config: `
limits: {sessions: {timeout: ` + timeout + `}}
agentPresets:
  daemon: {type: exec, command: [sh, -c, "trap '' TERM HUP; (setsid sh -c 'touch started; sleep 600; true' &); sleep 600"]}`})
			h.AddReview("review", map[string]any{"agentPreset": "daemon", "permissionPreset": abi.PermissionWorkspaceWrite},
				"--agent", "daemon", "--permission", abi.PermissionWorkspaceWrite, "--workspace", h.Workspace)
			h.Send("pull_request", "one", hosttest.PullRequest(t, 1))
			h.Await("the grandchild", func() bool {
				_, err := os.Stat(filepath.Join(h.Workspace, "started"))
				return err == nil
			})

			switch end {
			case "cancelled":
				require.GreaterOrEqual(t, processesIn(h.Workspace), 3)
				h.CLI("sessions", "cancel", h.Sessions()[0].ID)
			case "interrupted":
				h.Kill()
			}
			h.Await("every process to end", func() bool { return processesIn(h.Workspace) == 0 })
			if end == "interrupted" {
				h.Restart()
			}
			require.EqualValues(t, end, awaitNewestEnded(h, 1).Status)
		})
	}
}

func processesIn(folder string) (count int) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		if cwd, _ := os.Readlink(fmt.Sprintf("/proc/%s/cwd", process.Name())); cwd == folder {
			count++
		}
	}
	return count
}
