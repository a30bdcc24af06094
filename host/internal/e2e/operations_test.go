package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// getAdmin returns a status of 0 if the admin listener does not answer.
func getAdmin(h *hosttest.Host, path, token string) (status int, body string) {
	request, _ := http.NewRequest(http.MethodGet, h.Client.URL+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func statusOf(h *hosttest.Host, path, token string) int {
	status, _ := getAdmin(h, path, token)
	return status
}

func scrape(h *hosttest.Host) string {
	_, body := getAdmin(h, "/metrics", h.Client.Token)
	return body
}

func journalledIDs(h *hosttest.Host) map[string]bool {
	ids := map[string]bool{}
	for in := (api.DeliveryListInput{Limit: 500}); ; {
		page := hosttest.Call(h, api.DeliveriesList, in)
		for _, delivery := range page.Items {
			ids[delivery.DeliveryID] = true
		}
		if in.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func requireOneSessionEach(t *testing.T, h *hosttest.Host, deliveryIDs []string) {
	t.Helper()
	sessions := sessionsByDelivery(h)
	for _, id := range deliveryIDs {
		require.Equal(t, 1, sessions[id], "sessions of delivery %s", id)
	}
}

// reload sends SIGHUP and returns what the host then logged.
func reload(h *hosttest.Host, config string) (log string) {
	before := len(h.Log())
	h.WriteConfig(config)
	h.Signal(syscall.SIGHUP)
	h.Await("the reload", func() bool {
		log = h.Log()[before:]
		return strings.Contains(log, "reloaded")
	})
	return log
}

func TestMetricsAndJSONLogs(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{Config: "log: {format: json}"})
	h.AddReview("review", nil)
	h.Send("pull_request", "match", hosttest.PullRequest(t, 1))
	h.Send("pull_request", "failure", []byte(`{"action": "opened", "repository": {"full_name": "acme/api"}}`))
	status, err := hosttest.Post(h.IngressURL+"/github", "github", "a-senders-text", "refusal", []byte("not JSON"))
	require.NoError(t, err)
	require.Equal(t, http.StatusBadRequest, status)
	h.AwaitSettled()
	claim := hosttest.Call(h, api.SessionsClaimNext, api.SessionClaimNextInput{})
	h.CLI("sessions", "complete", claim.Session.ID, "--lease", claim.Lease, "--tokens", "1234")

	token := func(name string, scope api.Scope) string {
		return hosttest.Call(h, api.TokensCreate, api.TokenCreateInput{Name: name, Scopes: []api.Scope{scope}}).Secret
	}
	require.Equal(t, http.StatusUnauthorized, statusOf(h, "/metrics", ""))
	require.Equal(t, http.StatusForbidden, statusOf(h, "/metrics", token("reader", api.ScopeSessionsRead)))
	require.Equal(t, http.StatusOK, statusOf(h, "/ready", ""))
	_, metrics := getAdmin(h, "/metrics", token("prometheus", api.ScopeMetricsRead))
	for _, sample := range []string{
		`ingress_requests_total{source="primary-github",status="202"} 2`, `ingress_requests_total{source="primary-github",status="400"} 1`,
		`rule_call_duration_seconds_count{rule="review"} 2`, `rule_outcomes_total{outcome="session",rule="review"} 1`,
		`rule_failures_total{rule="review"} 1`, `sessions{status="succeeded"} 1`, `budget_used{budget="tokens_per_day"} 1234`,
		`budget_limit{budget="sessions_per_day"} 100`, `reply_attempts_total{outcome="failed"} 0`, `backlog_calls 0`, `ready 1`,
	} {
		assert.Contains(t, metrics, "\nhookcell_"+sample+"\n")
	}
	require.NotContains(t, metrics, "a-senders-text")
	problems, err := promlint.New(strings.NewReader(metrics)).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)

	manual, err := os.ReadFile(hosttest.Path("docs/operations.md"))
	require.NoError(t, err)
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "# TYPE hookcell_") {
			assert.True(t, strings.Contains(string(manual), "`"+strings.Fields(line)[2]+"`"), "the manual lacks %s", line)
		}
	}
	h.Stop()
	for line := range strings.Lines(h.Log()) {
		require.True(t, json.Valid([]byte(line)), line)
	}
}

func TestReloadFollowsAGoodConfigAndSurvivesABadOne(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	post := func(path string) int {
		status, err := hosttest.Post(h.IngressURL+path, "github", "pull_request", rand.Text(), hosttest.PullRequest(t, 1))
		require.NoError(t, err)
		return status
	}
	log := reload(h, `
sources: [{source: moved, kind: github, path: /moved, secretFile: $DIR/secret}]
agentPresets: {later: {type: inbox}}
limits: {sessions: {perDay: 7}, rule: {timeout: 1s}}`)
	require.Contains(t, log, `changed="sources,agentPresets,limits.sessions.perDay"`)
	require.Contains(t, log, "need a restart: keys=limits.rule.timeout")
	require.Contains(t, scrape(h), `hookcell_source_has_secret{source="moved"} 0`)
	h.WriteFile("secret", hosttest.Secret)
	h.AddReview("review", map[string]any{"agentPreset": "later"}, "--agent", "later", "--workspace", h.Workspace)

	require.Contains(t, reload(h, "limits: {sessions: {perDay: 8, perWeek: 9}}"), "unknown key limits.sessions.perWeek")
	require.Contains(t, scrape(h), "hookcell_config_reload_failed 1")
	require.EqualValues(t, 7, hosttest.Call(h, api.SessionsUsage, api.SessionsUsageInput{}).Sessions.Limit)
	require.Equal(t, []int{http.StatusNotFound, http.StatusAccepted}, []int{post("/github"), post("/moved")})
	h.AwaitSettled()
	require.Equal(t, "later", h.Sessions()[0].AgentPreset)

	reload(h, "")
	require.Contains(t, scrape(h), "hookcell_config_reload_failed 0")
	require.Equal(t, http.StatusAccepted, post("/github"))
}

func TestABackupOfABusyHostRestores(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true, Env: []string{"HOOKCELL_TOKEN="}})
	token := h.DataFile("admin-token")
	h.Client.Token = token
	h.AddReview("review", nil)
	var before []string
	streamUntilRefused(t, h, "", func() {
		for id := range journalledIDs(h) {
			before = append(before, id)
		}
		h.CLI("backup", "copy")
		h.Kill()
	})
	require.Contains(t, h.CLIError("backup", "copy"), "already holds hookcell.db")
	require.Contains(t, h.CLIError("restore", "copy"), "already holds hookcell.db")

	require.NoError(t, os.RemoveAll(filepath.Join(h.Dir, "data")))
	require.Contains(t, h.CLIError("restore", "copy/hookcell.db"), "is not a backup or a data folder")
	h.WriteFile("cut/hookcell.db", h.DataFile("../copy/hookcell.db")[:50_000])
	require.Contains(t, h.CLIError("restore", "cut"), "cannot be read as a hookcell database")
	h.CLI("restore", "copy")
	h.Restart()
	h.Client.Token = token
	h.Send("pull_request", before[0], hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	requireOneSessionEach(t, h, before)
}

func TestRetentionReusesSpaceAndKeepsWhatMatters(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true, Config: "retention: {journalSize: 1MiB}"})
	h.AddReview("review", nil, "--event", "pull_request")
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.AwaitSettled()

	var sizes []int64
	for round := range 4 {
		for i := range 20 {
			noise := make([]byte, 200_000)
			_, _ = rand.Read(noise)
			h.Send("push", fmt.Sprint(round, "-", i), fmt.Appendf(nil, `{"noise": "%x"}`, noise))
		}
		h.Stop()
		info, err := os.Stat(filepath.Join(h.Dir, "data", "hookcell.db"))
		require.NoError(t, err)
		sizes = append(sizes, info.Size())
		h.Restart() // which prunes at once
		h.Await("the journal to shrink", func() bool { return len(journalledIDs(h)) <= 5 })
		require.Contains(t, journalledIDs(h), fmt.Sprint(round, "-19"))
	}
	require.Less(t, sizes[3]-sizes[1], int64(1<<20), "each round stored 4 MB: %v", sizes)

	h.Stop()
	h.WriteConfig("retention: {deliveries: 1ms, sessionLogs: 1ms, sessionFiles: 1ms}")
	h.Restart()
	h.Await("the journal to empty", func() bool { return len(journalledIDs(h)) == 0 })
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	require.Equal(t, map[string]int{"first": 1}, sessionsByDelivery(h))
	require.Equal(t, api.SessionQueued, h.Sessions()[0].Status)
}
