//go:build tools

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestAHundredKillsLoseNothingAcknowledged(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true})
	h.AddReview("review", nil)
	random := rand.New(rand.NewPCG(1, 2))
	var acknowledged []string
	for round := range 100 {
		// Half the kills find the rule making sessions; the others may find it loading.
		if round%2 == 0 {
			h.Send("pull_request", fmt.Sprint(round), hosttest.PullRequest(t, 1))
			acknowledged = append(acknowledged, fmt.Sprint(round))
			h.Await("the rule to run", func() bool { return hosttest.Call(h, api.RulesGet, reviewRule).Stats.Calls > 0 })
		}
		acknowledged = append(acknowledged, streamUntilRefused(t, h, fmt.Sprint(round, "-"), func() {
			time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
			h.Kill()
		})...)
		h.Restart()
	}
	h.AwaitSettled()
	requireOneSessionEach(t, h, acknowledged)
	t.Logf("%d deliveries were acknowledged", len(acknowledged))
}

// onSmallDisk gives the server a tmpfs for its data folder, in a mount namespace
// of its own. The link data leads there from outside.
var onSmallDisk = []string{"unshare", "--map-root-user", "--mount", "sh", "-ec",
	`mkdir disk; mount -t tmpfs -o size=96m tmpfs disk; ln -s "/proc/$$/root$PWD/disk" data; exec "$@" --data disk`, "sh"}

func TestAFullDiskGives503UntilSpaceReturns(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true, Wrapper: onSmallDisk})
	h.AddReview("review", nil)
	var acknowledged []string
	for round := range 2 {
		filler := filepath.Join(h.Dir, "data", "filler")
		acknowledged = append(acknowledged, streamUntilRefused(t, h, fmt.Sprint(round, "-"), func() {
			require.ErrorIs(t, os.WriteFile(filler, make([]byte, 96<<20), 0o600), syscall.ENOSPC)
		})...)
		// A small write may still fit where a larger one did not.
		h.Await("503 from both listeners", func() bool {
			for range 100 {
				id := fmt.Sprint("straggler-", len(acknowledged))
				status, err := hosttest.Post(h.IngressURL+"/github", "github", "pull_request", id, hosttest.PullRequest(t, 1))
				require.NoError(t, err)
				if status != http.StatusAccepted {
					require.Equal(t, http.StatusServiceUnavailable, status)
					return statusOf(h, "/ready", "") == http.StatusServiceUnavailable
				}
				acknowledged = append(acknowledged, id)
			}
			return false
		})
		require.Equal(t, http.StatusOK, statusOf(h, "/health", ""))
		h.Await("the metric", func() bool { return strings.Contains(scrape(h), "hookcell_ready 0") })
		require.Contains(t, h.CLI("rules", "list"), "review")
		h.Await("503 for a call that writes", func() bool {
			_, err := api.TokensCreate.Call(t.Context(), h.Client, api.TokenCreateInput{Name: fmt.Sprint("t", rand.Int()), Scopes: []api.Scope{api.ScopeAdmin}})
			if err != nil {
				require.ErrorIs(t, err, api.ErrUnavailable)
			}
			return err != nil
		})
		require.Contains(t, h.CLIError("rules", "add", "another", hosttest.GoRule(t, "rules-examples/triage"), "--kind", "sentry"), "the host's disk is full")

		require.NoError(t, os.Remove(filler))
		h.Await("readiness", func() bool { return statusOf(h, "/ready", "") == http.StatusOK })
		h.AwaitSettled()
	}
	h.Send("pull_request", "after", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	requireOneSessionEach(t, h, append(acknowledged, "after"))
	require.Contains(t, h.Log(), "database or disk is full")
	h.Stop()
}
