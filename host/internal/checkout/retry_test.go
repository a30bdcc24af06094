//go:build tools

package checkout

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
)

func TestAFetchIsRepeatedOnlyAfterAFailureThatMayPass(t *testing.T) {
	defer func(delays []time.Duration) { retryDelays = delays }(retryDelays)
	retryDelays = make([]time.Duration, len(retryDelays))
	f := newForge(t, files{"README.md": "hello\n"})
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	prepare := func(faults ...http.HandlerFunc) error {
		for _, fault := range faults {
			f.faults <- fault
		}
		return f.Prepare(t.Context(), "s", abi.Checkout{Repository: "acme/api", SHA: f.trunk()})
	}

	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	require.NoError(t, prepare(status(502), hangUp, status(429)))
	require.Equal(t, "hello\n", f.read(f.Path("s"), "README.md"))
	require.ErrorContains(t, prepare(status(403)), "403")
	require.ErrorContains(t, prepare(status(500), status(500), status(500), status(500), status(503)), "503")
}
