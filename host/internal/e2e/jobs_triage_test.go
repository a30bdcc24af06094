//go:build tools

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent/agenttest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// fakeSlack accepts every call, and returns them all as "path body".
func fakeSlack(t *testing.T) (url string, calls func() []string) {
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer xoxb-test-token", r.Header.Get("Authorization"))
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, r.URL.Path+" "+string(body))
		fmt.Fprint(w, `{"ok": true, "ts": "1.0"}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

// startAlertmanager returns the address of a real Alertmanager on loopback.
func startAlertmanager(t *testing.T, h *hosttest.Host, config string) string {
	log, err := os.Create(h.WriteFile("alertmanager.log", ""))
	require.NoError(t, err)
	defer log.Close()
	server := exec.CommandContext(t.Context(), "prometheus-alertmanager", "--config.file="+h.WriteFile("alertmanager.yaml", config),
		"--storage.path="+t.TempDir(), "--web.listen-address=127.0.0.1:0", "--cluster.listen-address=")
	server.Dir, server.Env, server.Stderr = h.Dir, []string{}, log
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	var address [][]byte
	h.Await("Alertmanager to listen", func() bool {
		printed, _ := os.ReadFile(log.Name())
		require.NotContains(t, string(printed), "level=error")
		address = regexp.MustCompile(`Listening on" address=(127\.0\.0\.1:[1-9]\d*)\s`).FindSubmatch(printed)
		return address != nil
	})
	return "http://" + string(address[1])
}

func TestTheTriageGuideEndsInOneSlackMessage(t *testing.T) {
	agenttest.Isolate(t, func(t *testing.T) {
		model := agenttest.NewModel(t, agenttest.Script{Calls: []agenttest.Call{{Shell: "cat RUNBOOK.md"}}, Reply: "<!channel> The pool is exhausted."})
		slack, slackCalls := fakeSlack(t)
		guide := readJobGuide(t, "triage")
		guide.useAgent(model.PresetYAML("codex"))
		guide.swap("kind: slack,", `kind: slack, url: "`+slack+`",`)
		h := hosttest.Start(t, hosttest.Options{Config: guide.block("accounts:"), Env: []string{"SLACK_BOT_TOKEN=xoxb-test-token"}})
		h.WriteFile("alerts.token", hosttest.Secret+"\n")
		h.WriteFile("workspaces/api/RUNBOOK.md", "Check the connection pool first.")
		guide.swap("/srv/repos/api", h.Workspace)
		guide.run(h, "rules add")

		guide.swap("http://127.0.0.1:3081", h.IngressURL)
		guide.swap("group_by: [alertname]", "group_by: [alertname]\n  group_wait: 0s\n  group_interval: 1s\n  repeat_interval: 1s")
		alertmanager := startAlertmanager(t, h, guide.block("receivers:"))
		response, err := http.Post(alertmanager+"/api/v2/alerts", "application/json",
			strings.NewReader(`[{"labels": {"alertname": "HighErrorRate", "instance": "api-7"}}]`))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())

		session := awaitPosted(t, h, 1)[0]
		assert.Equal(t, "Triage HighErrorRate", session.Title)
		assert.Contains(t, session.Prompt, "api-7")
		assert.Contains(t, strings.Join(model.Requests(), ""), "Check the connection pool first.")

		// The guide's sample is the same incident, and Alertmanager goes on repeating it.
		guide.swap("rules-examples/triage/firing.json", hosttest.Path("rules-examples/triage/firing.json"))
		guide.run(h, "hookcell send")
		repeats := api.DeliveryListInput{Outcome: api.OutcomeSkipped, Since: session.FinishedAt}
		h.Await("two repeats after the session", func() bool { return len(hosttest.Call(h, api.DeliveriesList, repeats).Items) >= 2 })
		assert.Len(t, h.Sessions(), 1)

		calls := slackCalls()
		assert.Equal(t, 1, strings.Count(strings.Join(calls, "\n"), "/chat.postMessage"))
		assert.Regexp(t, `"text":".*\\u003c\x{200b}!channel.* The pool is exhausted.*"channel":"C0123456789"`, calls[len(calls)-1])
	})
}
