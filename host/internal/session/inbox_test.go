package session

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
)

func TestClaimAndComplete(t *testing.T) {
	f := setup(t)
	id := f.add()
	claim, err := f.claim(id)
	require.NoError(t, err)
	assert.Equal(t, claim.Session.StartedAt.Add(defaultLease), claim.Session.LeaseExpiresAt)
	_, err = f.claim(id)
	assert.ErrorContains(t, err, "cannot be claimed: it is running")

	done := api.SessionCompleteInput{SessionRef: ref(id), Lease: "another", Result: "\x1b[2JLooks good", Tokens: 12}
	_, err = f.Complete(t.Context(), done)
	assert.ErrorIs(t, err, api.ErrConflict)
	done.Lease = claim.Lease
	session, err := f.Complete(t.Context(), done)
	require.NoError(t, err)
	assert.Equal(t, api.SessionSucceeded, session.Status)
	assert.Equal(t, "Looks good", session.Result)
	assert.EqualValues(t, 12, session.Usage.TotalTokens)
	assert.Equal(t, []string{"status: running", "message: Looks good", "status: succeeded"}, f.events(id))

	_, err = f.Complete(t.Context(), done)
	assert.ErrorIs(t, err, api.ErrConflict)
	_, err = f.Cancel(t.Context(), api.SessionStopInput{SessionRef: ref(id)})
	assert.ErrorContains(t, err, "cannot be cancelled: it is succeeded")
	_, err = f.claim("webhook-none")
	assert.ErrorIs(t, err, api.ErrNotFound)
	_, err = f.claim(f.add(script("true")))
	assert.ErrorContains(t, err, `is run by the host's agent preset "shell"`)
}

func TestAClaimantCanReportFailure(t *testing.T) {
	f := setup(t)
	id := f.add()
	claim, err := f.claim(id)
	require.NoError(t, err)
	session, err := f.Complete(t.Context(), api.SessionCompleteInput{SessionRef: ref(id), Lease: claim.Lease, Error: "no access"})
	require.NoError(t, err)
	assert.Equal(t, api.SessionFailed, session.Status)
	assert.Equal(t, "no access", session.Reason)
}

func TestAnExpiredLeaseReturnsTheSessionToTheInbox(t *testing.T) {
	f := setup(t)
	id := f.add(queueing)
	f.add(queueing)
	stale, err := f.claim(id)
	require.NoError(t, err)
	renew := api.SessionRenewInput{SessionRef: ref(id), Lease: stale.Lease}

	f.pass(10 * time.Minute)
	_, err = f.Renew(t.Context(), renew)
	require.NoError(t, err)
	f.pass(10 * time.Minute)
	assert.Equal(t, api.SessionRunning, f.get(id).Status)
	f.pass(5 * time.Minute)
	require.Equal(t, id, f.next())

	_, err = f.Renew(t.Context(), renew)
	assert.ErrorIs(t, err, api.ErrConflict, "the first claimant is fenced off")
	assert.EqualValues(t, 2, f.usage().Sessions.Used)
}

func TestEachSessionGoesToOneClaimant(t *testing.T) {
	nodes := newWorld(t).nodes()
	nodes[0].addMany(40)
	var claimed sync.Map
	var claimants sync.WaitGroup
	for i := range 9 {
		claimants.Go(func() {
			for f := nodes[i%len(nodes)]; ; {
				claim, err := f.ClaimNext(t.Context(), api.SessionClaimNextInput{})
				if !assert.NoError(t, err) || claim.Session == nil {
					return
				}
				_, twice := claimed.LoadOrStore(claim.Session.ID, true)
				assert.False(t, twice)
			}
		})
	}
	claimants.Wait()
	counts := nodes[0].usage().Counts
	assert.EqualValues(t, 30, counts[api.SessionRunning])
	assert.EqualValues(t, 10, counts[api.SessionHeld])
}

func TestClaimNextWaitsForAMatchingSession(t *testing.T) {
	nodes := newWorld(t).nodes()
	wait := api.SessionClaimNextInput{Rule: "triage", AgentPreset: "standard", Wait: api.Duration(time.Minute)}
	claims := make(chan api.SessionClaim)
	go func() {
		claim, err := nodes[0].ClaimNext(t.Context(), wait)
		assert.NoError(t, err)
		claims <- claim
	}()
	nodes[1].add()
	id := nodes[1].add(byRule("triage"))
	assert.Equal(t, id, (<-claims).Session.ID)

	draining := make(chan struct{})
	close(draining)
	call := &operation.Call{Draining: draining}
	claim, err := nodes[0].ClaimNext(operation.WithCall(t.Context(), call), wait)
	require.NoError(t, err)
	assert.Nil(t, claim.Session)
	assert.True(t, call.Unchanged)
}
