package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

var samplePullRequest = hosttest.Path("rules-examples/review/pull_request.json")

func sessionsByDelivery(h *hosttest.Host) map[string]int {
	counts := map[string]int{}
	for _, s := range h.Sessions() {
		counts[s.Provenance.DeliveryID]++
	}
	return counts
}

func TestMainJobWithNoConfig(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true, Env: []string{"HOOKCELL_CONFIG=", "HOOKCELL_TOKEN=", "GITHUB_WEBHOOK_SECRET="}})
	h.Client.Token, h.Workspace = h.DataFile("admin-token"), filepath.Join(h.Dir, "data", "workspaces")
	h.AddReview("review", nil, "--event", "pull_request")
	h.CLI("send", samplePullRequest, "--event", "pull_request", "--delivery-id", "d-1")
	h.AwaitSettled()

	require.Contains(t, h.CLI("sessions", "list"), "Review acme/api#42")
	require.Equal(t, api.Provenance{
		Kind: "webhook", Provider: "github", Source: "primary-github", DeliveryID: "d-1", RuleID: "review",
		Form: "notice", Summary: "github webhook handled by review",
	}, h.Sessions()[0].Provenance)
	require.Equal(t, `"acme/api"`+"\n", h.CLI("deliveries", "payload", "d-1", "--pointer", "/repository/full_name"))
	require.Contains(t, h.CLIError("send", samplePullRequest), "--event")

	h.Stop()
	for _, file := range []string{"admin-token", "github-secret"} {
		info, err := os.Stat(filepath.Join(h.Dir, "data", file))
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
		require.NotContains(t, h.Log(), h.DataFile(file))
	}
}

func TestTwentyCopiesOfADeliveryMakeOneSession(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	payload := hosttest.PullRequest(t, 1)
	var group errgroup.Group
	for range 20 {
		group.Go(func() error {
			_, err := hosttest.Post(h.IngressURL+"/github", "github", "pull_request", "same", payload)
			return err
		})
	}
	require.NoError(t, group.Wait())
	h.AwaitSettled()

	require.Len(t, h.Sessions(), 1)
	summaries := map[string]int{}
	for _, d := range hosttest.Call(h, api.DeliveriesList, api.DeliveryListInput{}).Items {
		summaries[d.Summary]++
	}
	require.Equal(t, map[string]int{"session": 1, "duplicate": 19}, summaries)
}

// streamUntilRefused sends matching deliveries until the server stops taking them.
func streamUntilRefused(t *testing.T, h *hosttest.Host, prefix string, end func()) (acknowledged []string) {
	url, payload := h.IngressURL+"/github", hosttest.PullRequest(t, 1)
	var mu sync.Mutex
	var next atomic.Int64
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for {
				id := fmt.Sprint(prefix, next.Add(1))
				if status, err := hosttest.Post(url, "github", "pull_request", id, payload); err != nil || status != http.StatusAccepted {
					return
				}
				mu.Lock()
				acknowledged = append(acknowledged, id)
				mu.Unlock()
			}
		})
	}
	h.Await("the stream to be under way", func() bool { return next.Load() > 150 })
	end()
	senders.Wait()
	return acknowledged
}

func TestEveryAcknowledgedDeliveryHasOneSessionAfterARestart(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	var acknowledged []string
	for round, end := range []func(){h.Kill, h.Kill, h.Stop} {
		acknowledged = append(acknowledged, streamUntilRefused(t, h, fmt.Sprint(round, "-"), end)...)
		h.Restart()
	}
	h.AwaitSettled()

	counts := sessionsByDelivery(h)
	require.Greater(t, len(acknowledged), 400)
	for _, id := range acknowledged {
		require.Equal(t, 1, counts[id], id)
	}
	duplicates := api.DeliveryListInput{Outcome: api.OutcomeDuplicate}
	require.Empty(t, hosttest.Call(h, api.DeliveriesList, duplicates).Items, "a rerun mistook its own session for another's")
}

func TestJournalOffStoresSessionsButNoPayload(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{Config: "journal: {enabled: false}", SQLite: true})
	h.AddReview("review", nil)
	payload := append([]byte(`{"unread":"only in the payload",`), hosttest.PullRequest(t, 1)[1:]...)
	h.Send("pull_request", "d", payload)
	h.Send("pull_request", "d", payload)
	h.Stop()
	h.Restart()

	require.Len(t, h.Sessions(), 1)
	require.Empty(t, hosttest.Call(h, api.DeliveriesList, api.DeliveryListInput{}).Items)
	require.NotContains(t, h.DataFile("hookcell.db")+h.DataFile("hookcell.db-wal"), "only in the payload")
}

func TestReplayAfterFixingARule(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", map[string]any{"workspacePath": "/"})
	for number := range 3 {
		h.Send("pull_request", fmt.Sprint("d-", number), hosttest.PullRequest(t, number))
	}
	h.Send("ping", "ping", []byte(`{}`))
	h.AwaitSettled()
	require.Contains(t, h.CLI("deliveries", "get", "d-0"), "hookcell rules grant review --workspace /")

	h.CLI("rules", "update", "review", "--config", fmt.Sprintf(`{"repository":"acme/api","workspacePath":%q}`, h.Workspace))
	require.Contains(t, h.CLIError("deliveries", "replay"), "either the id of one delivery, or a filter")
	require.Contains(t, h.CLI("deliveries", "replay", "--outcome", "refused", "--json"), `"replayed":3`)
	h.CLI("deliveries", "replay", "1")
	h.AwaitSettled()
	require.Equal(t, map[string]int{"d-0": 1, "d-1": 1, "d-2": 1}, sessionsByDelivery(h))

	h.CLI("deliveries", "replay", "--delivery-id", "d-0", "--force")
	h.AwaitSettled()
	require.Equal(t, map[string]int{"d-0": 2, "d-1": 1, "d-2": 1}, sessionsByDelivery(h))
}

func TestWatchResumesWithoutGapOrRepeat(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	for i := 1; i <= 12; i++ {
		h.Send("ping", fmt.Sprint("d-", i), []byte(`{}`))
	}
	var seen []string
	following := api.DeliveryWatchInput{After: "11", Follow: true}
	require.ErrorIs(t, api.DeliveriesWatch.Call(t.Context(), h.Client, following, func(delivery api.Delivery) error {
		if seen = append(seen, delivery.DeliveryID); len(seen) == 2 {
			return io.EOF
		}
		h.Send("ping", "live", []byte(`{}`))
		return nil
	}), io.EOF)
	require.Equal(t, []string{"d-12", "live"}, seen)

	latest := h.CLI("deliveries", "watch")
	require.Contains(t, latest, "d-4")
	require.NotContains(t, latest, "d-3")
}
