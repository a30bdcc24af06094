package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFailures(t *testing.T) {
	reset := strconv.FormatInt(time.Now().Add(30*time.Minute).Unix(), 10)
	for name, c := range map[string]struct {
		status    int
		header    map[string]string
		message   string
		temporary bool
		// pause is how long the client then keeps silent.
		pause time.Duration
	}{
		"no permission":   {status: 403, header: map[string]string{"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": reset}},
		"invalid":         {status: 422},
		"redirect":        {status: 307, header: map[string]string{"Location": "/elsewhere"}},
		"bad gateway":     {status: 502, temporary: true},
		"hourly limit":    {403, map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}, "", true, 30 * time.Minute},
		"limit in words":  {403, nil, "You have exceeded a secondary rate limit", true, time.Minute},
		"too many":        {429, map[string]string{"Retry-After": "600"}, "", true, 10 * time.Minute},
		"an endless wait": {429, map[string]string{"Retry-After": "999999999"}, "", true, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				for name, value := range c.header {
					w.Header().Set(name, value)
				}
				w.WriteHeader(c.status)
				fmt.Fprintf(w, `{"message": %q}`, c.message)
			}))
			defer server.Close()
			client, call := New(server.URL, nil), Call{Method: http.MethodGet, Path: "/thing"}

			_, err := client.Do(t.Context(), call)
			var failure *Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, c.status, failure.Status)
			assert.Equal(t, c.temporary, failure.Temporary)
			assert.Contains(t, failure.Text, c.message)

			_, _ = client.Do(t.Context(), call)
			if c.pause == 0 {
				assert.EqualValues(t, 2, requests.Load())
			} else {
				assert.EqualValues(t, 1, requests.Load())
				assert.WithinDuration(t, time.Now().Add(c.pause), failure.RetryAt, c.pause/2)
			}
		})
	}
}

func TestALostConnectionIsTemporaryAndKeepsTheAddressSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	_, err := New(server.URL+"/hook?key=private", nil).Do(t.Context(), Call{Method: http.MethodPost})
	require.True(t, Temporary(err))
	assert.NotContains(t, err.Error(), "private")
}
