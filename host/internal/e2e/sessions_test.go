package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// scriptHost runs the stock rule with an agent that is a shell script, which
// may write in the workspace.
func scriptHost(t *testing.T, script string, ruleConfig map[string]any, flags ...string) *hosttest.Host {
	h := hosttest.Start(t, hosttest.Options{Config: fmt.Sprintf("agentPresets: {script: {type: exec, command: [/bin/sh, -c, %q]}}", script)})
	ruleConfig["agentPreset"], ruleConfig["permissionPreset"] = "script", "workspace-write"
	h.AddReview("review", ruleConfig, append(flags, "--agent", "script", "--permission", "workspace-write", "--workspace", h.Workspace)...)
	return h
}

// agentStarts counts the lines that agents added to the file "starts".
func agentStarts(h *hosttest.Host) int {
	starts, _ := os.ReadFile(filepath.Join(h.Workspace, "starts"))
	return strings.Count(string(starts), "\n")
}

func awaitSessionCounts(h *hosttest.Host, want map[api.SessionStatus]int64) {
	h.Await(fmt.Sprint("sessions to be ", want), func() bool {
		for status, count := range hosttest.Call(h, api.SessionsUsage, api.SessionsUsageInput{}).Counts {
			if count != want[status] {
				return false
			}
		}
		return true
	})
}

// sendTogether posts pull requests from twenty senders at once.
func sendTogether(t *testing.T, h *hosttest.Host, count int, delivery func(i int) (id string, number int)) {
	var senders sync.WaitGroup
	for sender := range 20 {
		senders.Go(func() {
			for i := sender; i < count; i += 20 {
				id, number := delivery(i)
				status, err := hosttest.Post(h.IngressURL+"/github", "github", "pull_request", id, hosttest.PullRequest(t, number))
				assert.NoError(t, err)
				assert.Equal(t, http.StatusAccepted, status)
			}
		})
	}
	senders.Wait()
	h.AwaitSettled()
}

func TestTwentyCopiesMakeOneSessionThatIsWorkedFromTheCommandLine(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil, "--approval")
	sendTogether(t, h, 20, func(int) (string, int) { return "one delivery", 7 })
	sessions := h.Sessions()
	require.Len(t, sessions, 1)
	id := sessions[0].ID

	assert.Regexp(t, id+` +held +Review acme/api#7 +review`, h.CLI("sessions", "list", "--status", "held"))
	assert.Contains(t, h.CLIError("sessions", "claim", id), "waiting for approval")
	assert.Equal(t, "No session is ready.\n", h.CLI("sessions", "claim-next"))
	assert.Equal(t, id+" queued\n", h.CLI("sessions", "approve", id))

	var claim api.SessionClaim
	require.NoError(t, json.Unmarshal([]byte(h.CLI("sessions", "claim-next", "--json")), &claim))
	assert.Equal(t, h.Workspace, claim.Session.WorkspacePath)
	assert.Contains(t, h.CLI("sessions", "renew", id, "--lease", claim.Lease, "--for", "1h"), "leased until")
	assert.Equal(t, id+" succeeded\n", h.CLI("sessions", "complete", id, "--lease", claim.Lease, "--result", "Looks good", "--tokens", "1200"))
	assert.Regexp(t, `message +Looks good\n.* status +succeeded\n$`, h.CLI("sessions", "logs", id, "--follow"))
	assert.Regexp(t, `tokens a day +1,200 +20,000,000`, h.CLI("sessions", "usage"))
}

func TestTenPushesInsideTheDebounceStartOneAgent(t *testing.T) {
	h := scriptHost(t, "echo >> starts", map[string]any{"debounce": "5s"})
	payload := hosttest.PullRequest(t, 7)
	for push := range 10 {
		h.Send("pull_request", fmt.Sprint("push-", push), payload)
	}
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionSucceeded: 1, api.SessionCancelled: 9})
	assert.Equal(t, 1, agentStarts(h))
	succeeded := hosttest.Call(h, api.SessionsList, api.SessionsListInput{Status: api.SessionSucceeded})
	assert.Equal(t, "push-9", succeeded.Items[0].Provenance.DeliveryID)
}

func TestAThousandMatchingDeliveriesStayWithinTheDefaultBudget(t *testing.T) {
	h := scriptHost(t, "echo >> starts", map[string]any{})
	sendTogether(t, h, 1000, func(i int) (string, int) { return fmt.Sprint("delivery-", i), i + 1 })
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionSucceeded: 30, api.SessionHeld: 970})
	assert.Equal(t, 30, agentStarts(h))

	sessions, deliveries := h.Sessions(), map[string]bool{}
	for _, session := range sessions {
		deliveries[session.Provenance.DeliveryID] = true
	}
	assert.Len(t, deliveries, 1000)
	assert.Contains(t, sessions[0].Reason, "limits.sessions.perRulePerHour")

	h.CLI("sessions", "approve", sessions[0].ID)
	assert.JSONEq(t, `{"changed": 969}`, h.CLI("sessions", "reject-all", "--rule", "review", "--yes", "--json"))
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionSucceeded: 31, api.SessionCancelled: 969})
}

func TestAfterSIGKILLTheRunningSessionIsInterruptedAndTheQueuedOneRuns(t *testing.T) {
	h := scriptHost(t, `echo >> starts; [ -e second ] || { touch second; sleep 600; }; echo reviewed`, map[string]any{})
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.Await("the first agent", func() bool {
		_, err := os.Stat(filepath.Join(h.Workspace, "second"))
		return err == nil
	})
	h.Send("pull_request", "second", hosttest.PullRequest(t, 2))
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionRunning: 1, api.SessionQueued: 1})

	h.Kill()
	h.Restart()
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionInterrupted: 1, api.SessionSucceeded: 1})
	assert.Equal(t, 2, agentStarts(h))

	interrupted := h.Sessions()[1].ID
	h.CLI("sessions", "retry", interrupted)
	assert.Regexp(t, `(?s)status +interrupted\n.*message +reviewed\n.*status +succeeded\n$`, h.CLI("sessions", "logs", interrupted, "--follow"))
}
