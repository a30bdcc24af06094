package hosttest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/sources"
)

var sender = &http.Client{Timeout: Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Post signs a delivery with [Secret], sends it to a source's URL and returns
// the status. It may be called from any goroutine.
func Post(url, kind, event, deliveryID string, payload []byte) (int, error) {
	adapter, err := sources.Config{Kind: kind}.Adapter()
	if err != nil {
		return 0, err
	}
	header, body, err := adapter.Sign(adapters.Message{DeliveryID: deliveryID, Event: event, Payload: payload, Secret: []byte(Secret), Now: time.Now()})
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header = header
	response, err := sender.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// Send posts a GitHub delivery to /github, and requires a 202.
func (h *Host) Send(event, deliveryID string, payload []byte) {
	h.t.Helper()
	status, err := Post(h.IngressURL+"/github", "github", event, deliveryID, payload)
	require.NoError(h.t, err)
	require.Equal(h.t, http.StatusAccepted, status)
}

// PullRequest returns the stock review rule's sample payload with another number.
func PullRequest(t testing.TB, number int) []byte {
	sample, err := os.ReadFile(Path("rules-examples/review/pull_request.json"))
	require.NoError(t, err)
	var payload map[string]any
	require.NoError(t, json.Unmarshal(sample, &payload))
	payload["number"], payload["pull_request"].(map[string]any)["number"] = number, number
	encoded, err := json.Marshal(payload)
	require.NoError(t, err)
	return encoded
}

// AddReview uploads the stock review rule for acme/api in Workspace, with more
// config and more flags for rules add.
func (h *Host) AddReview(id string, config map[string]any, flags ...string) {
	h.t.Helper()
	all := map[string]any{"repository": "acme/api", "workspacePath": h.Workspace}
	maps.Copy(all, config)
	encoded, err := json.Marshal(all)
	require.NoError(h.t, err)
	h.CLI(append([]string{"rules", "add", id, GoRule(h.t, "rules-examples/review"), "--kind", "github", "--config", string(encoded)}, flags...)...)
}

// AwaitSettled waits until no delivery is pending.
func (h *Host) AwaitSettled() {
	h.t.Helper()
	pending := api.DeliveryListInput{Limit: 1, Status: api.DeliveryPending}
	h.Await("every delivery to settle", func() bool { return len(Call(h, api.DeliveriesList, pending).Items) == 0 })
}

// Sessions returns every session, newest first.
func (h *Host) Sessions() (all []api.Session) {
	h.t.Helper()
	for in := (api.SessionsListInput{Limit: 500}); ; {
		page := Call(h, api.SessionsList, in)
		if all, in.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			return all
		}
	}
}

// Call makes an API call that must succeed.
func Call[I, O any](h *Host, op api.Operation[I, O], in I) O {
	h.t.Helper()
	out, err := op.Call(h.t.Context(), h.Client, in)
	require.NoError(h.t, err, op.Name)
	return out
}
