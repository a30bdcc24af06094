//go:build tools

package session

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent/agenttest"
	"github.com/hookcell/hookcell/host/internal/checkout"
)

// withRepository configures acme/api, and returns its one commit.
func (w *world) withRepository() (sha string) {
	dir := w.t.TempDir()
	git := exec.Command("sh", "-ec", `git init -q; echo old > main.go; git add .
		git -c user.name=Test -c user.email=test@example.com commit -qm First; git rev-parse HEAD`)
	git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	output, err := git.Output()
	require.NoError(w.t, err)
	w.repositories = []checkout.Repository{{Name: "acme/api", URL: dir}}
	w.settings.Checker.Repositories = []string{"acme/api"}
	return strings.TrimSpace(string(output))
}

func checkingOut(sha string) option {
	return func(_ *Request, a *abi.SessionRequest) {
		a.WorkspacePath, a.PermissionPreset = "", abi.PermissionWorkspaceWrite
		a.Checkout = &abi.Checkout{Repository: "acme/api", SHA: sha}
	}
}

func (f *fixture) diff(id string) string {
	diff, err := f.Diff(f.t.Context(), ref(id))
	require.NoError(f.t, err)
	return diff.Diff
}

func TestACheckoutBelongsToTheNodeThatRunsTheSession(t *testing.T) {
	w := newWorld(t)
	sha := w.withRepository()
	creator := w.newNode()
	runner := w.boot(creator.db, t.TempDir())
	id := creator.add(checkingOut(sha), script("cat main.go; echo new > main.go"))

	for range 2 {
		require.NoError(t, runner.work(t.Context(), id))
		session := creator.get(id)
		assert.Equal(t, "old", strings.TrimSpace(session.Result), "each retry has a fresh copy: %s", session.Reason)
		assert.Equal(t, runner.checkouts.Path(id), session.WorkspacePath)
		assert.Contains(t, creator.diff(id), "-old\n+new\n")
		_, err := creator.Retry(t.Context(), ref(id))
		require.NoError(t, err)
	}

	creator.cancel(id)
	creator.pass(2 * MinRecordAge)
	require.NoError(t, creator.Prune(t.Context(), Retention{}))
	assert.Zero(t, creator.count("workspaces"))
	require.NoError(t, runner.Prune(t.Context(), Retention{}))
	assert.NoDirExists(t, runner.checkouts.Path(id))
}

func TestAClaimComesWithItsCheckout(t *testing.T) {
	w := newWorld(t)
	sha := w.withRepository()
	f := w.newNode()
	id := f.add(checkingOut(sha))
	claim, err := f.claim(id)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(claim.Session.WorkspacePath, "main.go"))
	require.NoError(t, os.WriteFile(filepath.Join(claim.Session.WorkspacePath, "added.go"), []byte("added\n"), 0o600))
	f.complete(id, 0)
	assert.Contains(t, f.diff(id), "+added\n")

	missing := f.add(checkingOut(strings.Repeat("a", 40)))
	_, err = f.claim(missing)
	assert.ErrorContains(t, err, "check out acme/api")
	assert.Equal(t, api.SessionFailed, f.get(missing).Status)
}

func TestAFollowUpContinuesOnTheSessionsOwnNode(t *testing.T) {
	agenttest.Isolate(t, func(t *testing.T) {
		model := agenttest.NewModel(t, agenttest.Script{Reply: "Answered."})
		w := newWorld(t)
		w.settings.Presets["acp"], w.settings.Checker.Inbox["acp"] = model.Preset("codex"), false
		f := w.newNode().run()
		id := f.add(func(_ *Request, a *abi.SessionRequest) { a.AgentPreset, a.Prompt = "acp", "The first question" })
		before := f.wait(id)
		require.True(t, before.Resumable, before.Reason)

		_, err := f.FollowUp(t.Context(), api.SessionFollowUpInput{SessionRef: ref(id), Prompt: "The second question"})
		require.NoError(t, err)
		after := f.wait(id)
		assert.Equal(t, "Answered.", after.Result, after.Reason)
		assert.Equal(t, "The first question", after.Prompt)
		assert.Greater(t, after.Usage.TotalTokens, before.Usage.TotalTokens)
		assert.Equal(t, after.Usage.TotalTokens, f.usage().Tokens.Used)
		assert.Contains(t, f.events(id), "prompt: The second question")
		requests := model.Requests()
		assert.Regexp(t, "(?s)The first question.*The second question", requests[len(requests)-1])
	})
}
