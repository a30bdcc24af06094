package reply

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
	"github.com/hookcell/hookcell/host/api"
)

func TestACallbackIsSignedAndRepeatedWithOneID(t *testing.T) {
	const newSecret, oldSecret = "whsec_bmV3IHNlY3JldA==", "whsec_b2xkIHNlY3JldA=="
	received, statuses := make(chan adapters.Verified, 10), make(chan int, 10)
	for _, status := range []int{http.StatusNotFound, http.StatusNoContent, http.StatusGone} {
		statuses <- status
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		verified, err := standardwebhooks.New().Verify(adapters.Request{Header: r.Header, Body: body, Secrets: [][]byte{[]byte(oldSecret)}, Now: time.Now()})
		assert.NoError(t, err)
		received <- verified
		w.WriteHeader(<-statuses)
	}))
	t.Cleanup(receiver.Close)
	f := newFixture(t, Destination{Name: "ci", URL: receiver.URL, SecretFile: secretFile(t, newSecret+"\n"+oldSecret)})
	callback := abi.Reply{Type: abi.ReplyCallback, Destination: "ci"}

	require.Equal(t, api.ReplyPosted, f.finish(callback, "Ask @octocat.").Status)
	require.Len(t, received, 2)
	first := <-received
	assert.Equal(t, first, <-received)
	var event callbackEvent
	require.NoError(t, json.Unmarshal(first.Payload, &event))
	assert.Equal(t, []string{"session.succeeded", "Ask @octocat.", "rule"}, []string{event.Type, event.Data.Result, event.Data.Provenance.RuleID})

	assert.Equal(t, api.ReplyFailed, f.finish(callback, "Again.").Status)
	assert.NotEqual(t, first.DeliveryID, (<-received).DeliveryID)
	assert.Empty(t, f.github.Exchanges(""))
}
