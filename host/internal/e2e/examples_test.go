//go:build tools

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestEveryGitHubExampleIsAcceptedAndJudgedRightly(t *testing.T) {
	const repository = "Codertocat/Hello-World"
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", map[string]any{"repository": repository})

	script, err := os.Open("testdata/send-examples.mjs")
	require.NoError(t, err)
	defer script.Close()
	node := exec.Command("node", "--input-type=module")
	node.Dir, node.Stdin, node.Stderr = hosttest.Tool(t, ".."), script, os.Stderr
	node.Env = []string{"URL=" + h.IngressURL + "/github", "SECRET=" + hosttest.Secret, "REPOSITORY=" + repository}
	output, err := node.Output()
	require.NoError(t, err)
	var results []struct {
		ID, Title string
		Status    int
	}
	require.NoError(t, json.Unmarshal(output, &results))

	want, got := map[string]string{}, map[string]string{}
	for _, result := range results {
		require.Equal(t, http.StatusAccepted, result.Status, result.ID)
		if result.Title != "" {
			want[result.ID] = result.Title
		}
	}
	h.AwaitSettled()
	for _, s := range h.Sessions() {
		got[s.Provenance.DeliveryID] = s.Title
	}
	t.Logf("%d payloads, %d sessions", len(results), len(got))
	require.Greater(t, len(results), 300)
	require.NotEmpty(t, want)
	require.Equal(t, want, got)
	require.Zero(t, hosttest.Call(h, api.RulesGet, reviewRule).Stats.Failures)
}
