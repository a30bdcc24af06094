//go:build tools

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// runClient runs a script of testdata/clients, which asserts for itself.
func runClient(t *testing.T, h *hosttest.Host, script string, env ...string) {
	node := exec.CommandContext(t.Context(), "node", "testdata/clients/"+script)
	node.Env = append(env, "PATH="+os.Getenv("PATH"), "NODE_PATH="+hosttest.Tool(t, "."), "ADMIN_URL="+h.Client.URL, "ADMIN_TOKEN="+hosttest.Token)
	output, err := node.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Logf("%s", output)
}

func TestTypeScriptMCPClient(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.Send("pull_request", "second", hosttest.PullRequest(t, 2))
	h.AwaitSettled()
	runClient(t, h, "mcp.cjs", "BINARY="+hosttest.Binary(t), "WORKER_TOKEN="+apitest.Issue(t, h.Client, "worker", api.ScopeSessionsWork).Token)
}

func TestJavaScriptA2AClient(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	base := publishAsk(t, h, "ask")
	runClient(t, h, "a2a.cjs", "AGENT_URL="+base, "ALPHA="+invoker(t, h, base, "alpha", "ask").Token, "BETA="+invoker(t, h, base, "beta", "ask").Token)
}

func TestResponsesMeetTheOpenAPIDocument(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	runClient(t, h, "openapi.cjs", "AGENT_URL="+publishAsk(t, h, "ask"), "MODULE="+hosttest.GoRule(t, "rules-examples/review"))
}
