//go:build tools && linux

package bench

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/pgtest"
)

const featuresConfig = `
agentPresets:
  standard: {type: inbox}
  quick: {type: exec, command: [/bin/true]}
limits: {sessions: {perRulePerHour: 1000000, perDay: 1000000}}`

// BenchmarkFeatures times what users do, through each interface, on both databases.
func BenchmarkFeatures(b *testing.B) {
	// Autovacuum would otherwise first analyse the new database after the benchmark.
	postgres, err := pgtest.Start("fsync = on", "autovacuum_naptime = 1s")
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, postgres.Close()) })
	onSQLite, onPostgres := timeFeatures(b, ""), timeFeatures(b, postgres.URL)
	row := table("", "SQLite", "PostgreSQL")
	for i, figure := range onSQLite {
		row("%s | %s | %s", figure.name, figure.value, onPostgres[i].value)
	}
}

type figure struct{ name, value string }

func timeFeatures(b *testing.B, database string) (figures []figure) {
	s, h := startHookcell(b, "", setup{config: featuresConfig, rules: 20, database: database})
	defer h.Stop()
	rate := func(name string, perSecond float64) {
		figures = append(figures, figure{name, fmt.Sprintf("%.0f/s", perSecond)})
	}
	took := func(name string, do func()) { figures = append(figures, figure{name, milliseconds(medianTime(do))}) }

	payloads := pullRequests(b)
	rate("Deliveries that no rule matches", middle(b, s, load{payloads: payloads, connections: connections, duration: time.Second}).perSecond)
	rate("Deliveries that become sessions", middle(b, s, load{payloads: matching(payloads, 0), connections: connections, count: 4000}).perSecond)
	large := ofSize(payloads, 25_000_000)[0].body
	h.Send("pull_request", "large", large)

	addRule(b, h, 20, setup{agent: "quick"})
	match, sent := matching(payloads, 20)[0].body, 0
	took("A delivery, until its confined agent has run", func() {
		sent++
		h.Send("pull_request", fmt.Sprint(sent), match)
		for in := (api.SessionsListInput{DeliveryID: fmt.Sprint(sent)}); ; time.Sleep(time.Millisecond) {
			if found := hosttest.Call(h, api.SessionsList, in).Items; len(found) > 0 && found[0].Status.Finished() {
				require.Equal(b, api.SessionSucceeded, found[0].Status, found[0].Reason)
				return
			}
		}
	})
	module := distinctModules
	took("REST: upload a Go module whose code is already compiled", func() {
		module++
		hosttest.Call(h, api.RulesUpdate, api.RuleUpdateInput{ID: "rule-20", Module: ruleModule(b, module)})
	})
	unseen, err := os.ReadFile(hosttest.GoRule(b, "rules-examples/triage"))
	require.NoError(b, err)
	start := time.Now()
	hosttest.Call(h, api.RulesAdd, api.RuleAddInput{ID: "triage", Kind: "sentry", Module: unseen})
	figures = append(figures, figure{"REST: upload and compile a Go module, once", milliseconds(time.Since(start))})
	for _, size := range []int{50, 500} {
		page := api.PageInput{Limit: size}
		took(fmt.Sprintf("REST: list %d deliveries", size), func() { hosttest.Call(h, api.DeliveriesList, api.DeliveryListInput{PageInput: page}) })
		took(fmt.Sprintf("REST: list %d sessions", size), func() { hosttest.Call(h, api.SessionsList, api.SessionsListInput{PageInput: page}) })
	}
	took("REST: a field of a 25 MB payload", func() {
		hosttest.Call(h, api.DeliveriesPayload, api.PayloadInput{ID: "large", Pointer: "/action"})
	})
	rate("REST: stream stored deliveries", streamRate(b, h))
	took("MCP: list 50 deliveries", func() { callTool(b, h, `{"name":"deliveries_list","arguments":{"limit":50}}`) })
	took("CLI: version", func() { h.CLI("version") })
	took("CLI: list 50 deliveries", func() { h.CLI("deliveries", "list", "--limit", "50") })
	took("CLI: explain a delivery to 21 rules", func() { h.CLI("deliveries", "explain", "1") })
	file := filepath.Join(h.Dir, "large.json")
	require.NoError(b, os.WriteFile(file, large, 0o600))
	took("CLI: send 25 MB", func() { h.CLI("send", file, "--event", "pull_request") })
	return figures
}

func medianTime(do func()) time.Duration {
	times := make([]time.Duration, 9)
	for i := range times {
		start := time.Now()
		do()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// matching returns the payloads as the rule of that number wants them.
func matching(payloads []signed, rule int) (all []signed) {
	fields := regexp.MustCompile(`^\{"action":"\w+"|"full_name":"[^"]+"`)
	for _, payload := range payloads {
		all = append(all, sign(fields.ReplaceAllFunc(payload.body, func(field []byte) []byte {
			if field[0] == '{' {
				return []byte(`{"action":"ready_for_review"`)
			}
			return fmt.Appendf(nil, `"full_name":"acme/service-%d"`, rule)
		})))
	}
	return all
}

func streamRate(b *testing.B, h *hosttest.Host) float64 {
	const count = 20_000
	enough, seen, start := errors.New("enough"), 0, time.Now()
	err := api.DeliveriesWatch.Call(b.Context(), h.Client, api.DeliveryWatchInput{After: "0"}, func(api.Delivery) error {
		if seen++; seen == count {
			return enough
		}
		return nil
	})
	require.ErrorIs(b, err, enough)
	return count / time.Since(start).Seconds()
}

func callTool(b *testing.B, h *hosttest.Host, params string) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, h.Client.URL+"/mcp",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`))
	require.NoError(b, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + hosttest.Token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(b, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	require.Contains(b, string(answer), `"structuredContent"`)
}
