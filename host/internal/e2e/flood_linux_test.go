//go:build tools

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// stall opens connections that stop, in turn, before, in and after their headers.
func stall(t testing.TB, h *hosttest.Host, count int) {
	const head = "POST /github HTTP/1.1\r\nHost: h\r\nContent-Type: application/json\r\n"
	beginnings := []string{"", head, head + "Content-Length: 65000\r\n\r\n{", head + "Content-Length: 8000000\r\n\r\n{"}
	for i := range count {
		conn, err := net.Dial("tcp", strings.TrimPrefix(h.IngressURL, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = conn.Write([]byte(beginnings[i%len(beginnings)]))
		require.NoError(t, err)
	}
}

// flood posts large bodies with a wrong signature, all at once, and honest
// deliveries for as long as that takes. It returns how many of those.
func flood(t testing.TB, h *hosttest.Host, posts, size int) (honest int) {
	body := bytes.Repeat([]byte(" "), size)
	var senders sync.WaitGroup
	for range posts {
		senders.Go(func() {
			request, _ := http.NewRequest(http.MethodPost, h.IngressURL+"/github", bytes.NewReader(body))
			request.Header = http.Header{
				"Content-Type": {"application/json"}, "X-Github-Event": {"push"}, "X-Github-Delivery": {"unsigned"},
				"X-Hub-Signature-256": {"sha256=" + strings.Repeat("0", 64)},
			}
			// The host may also hang up on a sender that it has refused or waited for too long.
			if response, err := http.DefaultClient.Do(request); err == nil {
				assert.GreaterOrEqual(t, response.StatusCode, http.StatusBadRequest)
				_ = response.Body.Close()
			}
		})
	}
	over := make(chan struct{})
	go func() {
		senders.Wait()
		close(over)
	}()
	for {
		h.Send("push", fmt.Sprint("honest-", honest), fmt.Appendf(nil, `{"padding": "%*s"}`, 20_000+honest%2*200_000, ""))
		honest++
		select {
		case <-over:
			return honest
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func TestHonestDeliveriesGetThroughAFlood(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true})
	stall(t, h, 2500) // more than the listener holds
	honest := flood(t, h, 200, 2_000_000)
	require.Len(t, journalledIDs(h), honest)
}

// BenchmarkUnsignedFlood fails if the host's peak resident memory passes 512 MiB.
func BenchmarkUnsignedFlood(b *testing.B) {
	for _, stalled := range []int{0, 1800} {
		b.Run(fmt.Sprint("stalled=", stalled), func(b *testing.B) {
			h := hosttest.Start(b, hosttest.Options{SQLite: true})
			h.AddReview("review", nil)
			stall(b, h, stalled)
			honest := 0
			for b.Loop() {
				honest += flood(b, h, 200, 25_000_000)
			}
			peak := hosttest.MemoryMiB(b, h.PID(), "VmHWM")
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(float64(honest), "honest-acknowledged")
			require.Less(b, peak, 512.0)
		})
	}
}
