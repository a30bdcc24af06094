//go:build tools && linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

const archiveConfig = `
sources:
  - {source: busy, kind: github, path: /github, secretEnv: GITHUB_WEBHOOK_SECRET}
  - {source: quiet, kind: github, path: /quiet, secretEnv: GITHUB_WEBHOOK_SECRET}
limits: {sessions: {perRulePerHour: 1000000, perDay: 1000000}}
`

// archive is a host with a history, and a browser signed in to it.
type archive struct {
	*hosttest.Host
	browser *http.Client
	// names fills in the addresses to time.
	names *strings.Replacer
}

// newArchive stores a thousand deliveries in which every filter finds a full
// page, and then more of the common sort, which bury the rare ones.
func newArchive(b *testing.B, deliveries, sessions int) archive {
	h := hosttest.Start(b, hosttest.Options{Config: archiveConfig})
	h.AddReview("rare", map[string]any{"repository": "acme/web"}, "--approval")
	h.AddReview("review", nil)
	pull := hosttest.PullRequest(b, 1)
	opened := func(number int) []byte {
		return bytes.ReplaceAll(pull, []byte(`"number":1,`), fmt.Appendf(nil, `"number":%d,`, number))
	}
	closed := bytes.Replace(pull, []byte("opened"), []byte("closed"), 1)
	const oldest, oldestSessions = 1000, 200
	for i := range oldest {
		path, event, payload := "/github", "pull_request", closed
		switch i % 10 {
		case 0:
			payload = opened(i)
		case 1:
			payload = bytes.ReplaceAll(opened(i), []byte("acme/api"), []byte("acme/web"))
		case 2:
			payload = bytes.ReplaceAll(pull, []byte(`"number"`), []byte(`"missing"`))
		case 3:
			path = "/quiet"
		case 4:
			event = "release"
		}
		status, err := hosttest.Post(h.IngressURL+path, "github", event, fmt.Sprint("early-", i), payload)
		require.NoError(b, err)
		require.Equal(b, http.StatusAccepted, status)
	}
	h.AwaitSettled()
	first, then := h.Sessions()[0], time.Now()

	if more := deliveries - oldest; more > 0 {
		payloads, matches := slices.Repeat([]signed{sign(closed)}, more), sessions-oldestSessions
		for i := range matches {
			payloads[i*more/matches] = sign(opened(oldest + i))
		}
		// In parts, so that no wait for the backlog is long.
		for part := range slices.Chunk(payloads, 50_000) {
			load{payloads: part, connections: 128, count: int64(len(part))}.run(b, strings.TrimPrefix(h.IngressURL, "http://"))
			h.AwaitSettled()
		}
	}
	var stored int64
	for _, count := range hosttest.Call(h, api.SessionsUsage, api.SessionsUsageInput{}).Counts {
		stored += count
	}
	require.EqualValues(b, sessions, stored)
	require.Equal(b, fmt.Sprint(deliveries), hosttest.Call(h, api.DeliveriesList, api.DeliveryListInput{}).Items[0].ID)

	jar, err := cookiejar.New(nil)
	require.NoError(b, err)
	a := archive{h, &http.Client{Jar: jar}, strings.NewReplacer("SESSION", first.ID, "THEN", url.QueryEscape(then.Format(time.RFC3339Nano)))}
	a.time(b, hosttest.Call(h, api.ConsoleLink, api.None{}).URL(""))
	return a
}

func (a archive) time(b *testing.B, address string) time.Duration {
	request, err := http.NewRequest(http.MethodGet, a.Client.URL+a.names.Replace(address), nil)
	require.NoError(b, err)
	request.Header.Set("Authorization", "Bearer "+hosttest.Token)
	start := time.Now()
	response, err := a.browser.Do(request)
	require.NoError(b, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, response.StatusCode, address)
	return time.Since(start)
}

// archiveAddresses returns every page, and every list with each of its filters.
func archiveAddresses() (all []string) {
	for prefix, endings := range map[string]string{
		"/console": `? ?period=30d /sources /upload /tokens /audit /deliveries /deliveries?outcome=failed /deliveries?cursor=500
			/deliveries/1 /deliveries/early-0 /deliveries/1/explanation /deliveries/1/outline /sessions /sessions?status=held /sessions/SESSION
			/rules /rules/review /rules/rare /rules/review/grants /rules/review/versions /rules/review/logs /rules/review/update`,
		"/v1/": `activity usage sources rules rules/review/versions rules/review/logs tokens audit entrypoints feeds/deliveries sessions/SESSION/logs`,
		"/v1/deliveries?": `limit=50 limit=500 cursor=500 status=pending status=done source=quiet event=release deliveryId=early-0 since=THEN&until=THEN until=THEN
			outcome=session outcome=failed rule=review rule=rare rule=review&outcome=failed rule=rare&outcome=session rule=review&status=pending
			rule=review&deliveryId=early-0 source=busy&event=release source=quiet&event=pull_request source=busy&outcome=failed
			source=quiet&outcome=session event=release&rule=review source=busy&event=pull_request&outcome=session`,
		"/v1/sessions?": `limit=50 limit=200 cursor=100 status=held status=queued status=failed rule=rare rule=review&status=held rule=rare&status=queued
			deliveryId=early-0 rule=review&deliveryId=early-0 status=queued&deliveryId=early-0 since=2020-01-01T00:00:00Z until=THEN`,
	} {
		for ending := range strings.FieldsSeq(endings) {
			all = append(all, strings.TrimSuffix(prefix+ending, "?"))
		}
	}
	slices.Sort(all)
	return all
}

// BenchmarkPages compares each page and list on a host with a thousand
// deliveries and on one with a million, of which 100,000 made a session.
func BenchmarkPages(b *testing.B) {
	small, large := newArchive(b, 1000, 200), newArchive(b, 1_000_000, 100_000)
	row, worst := table("Address", "1,000 deliveries", "1,000,000 deliveries", "Ratio"), 0.0
	for _, address := range archiveAddresses() {
		const rounds = 41
		var few, many []time.Duration
		for range rounds {
			few, many = append(few, small.time(b, address)), append(many, large.time(b, address))
		}
		slices.Sort(few)
		slices.Sort(many)
		ratio := float64(many[rounds/2]) / float64(few[rounds/2])
		row("`%s` | %s | %s | %.1f", address, milliseconds(few[rounds/2]), milliseconds(many[rounds/2]), ratio)
		worst = max(worst, ratio)
	}
	b.ReportMetric(worst, "worst-ratio")
}
