package pipeline

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const key = "close:deal-a:2026-07"

func (f *fixture) exec(statement string) {
	_, err := f.db.Exec(f.t.Context(), statement)
	require.NoError(f.t, err)
}

func TestFiftyCallsWithOneKeyRunOnce(t *testing.T) {
	first := newFixture(t)
	nodes := []*fixture{first, openFixture(t, first.db)}
	finish, codes := make(chan struct{}), make(chan string)
	for _, node := range nodes {
		node.during = func(context.Context) error { <-finish; return nil }
	}
	for i := range 50 {
		go func() { codes <- nodes[i%2].code(asAdmin, `{"id":"a"}`, key) }()
	}
	for range 49 {
		assert.Equal(t, "idempotency_in_progress", <-codes)
	}
	close(finish)
	assert.Equal(t, "ok", <-codes)
	assert.EqualValues(t, 1, nodes[0].runs.Load()+nodes[1].runs.Load())
}

func TestKeyIsBoundToOperationSubjectAndInput(t *testing.T) {
	f := newFixture(t)
	original, _ := f.Execute(t.Context(), call(closeDeal.Contract, asAdmin, `{"id":"a","password":"p"}`, key))
	repeated, _ := f.Execute(t.Context(), call(closeDeal.Contract, asAdmin, `{ "password": "p", "id": "a" }`, key))
	assert.False(t, original.Replayed)
	assert.Equal(t, Output{Value: closed{1, "won"}, JSON: original.JSON, Replayed: true}, repeated)
	assert.EqualValues(t, 1, f.finalised.Load(), "a replay is not admitted")

	assert.Equal(t, "idempotency_key_reused", f.code(asAdmin, `{"id":"b"}`, key))
	assert.Equal(t, "ok", f.code(f.issue(`{"name":"other","scopes":["rules:write"]}`), `{"id":"b"}`, key))
	_, problem := f.Execute(t.Context(), call(api.TokensRevoke.Contract, asAdmin, `{"id":"other"}`, key))
	assert.Nil(t, problem)

	for length, want := range map[int]string{19: "invalid_input", 20: "ok", 256: "ok", 257: "invalid_input"} {
		assert.Equal(t, want, f.code(asAdmin, `{"id":"a"}`, strings.Repeat("k", length)), length)
	}
}

func TestFailureReleasesTheKey(t *testing.T) {
	f := newFixture(t)
	f.during = func(context.Context) error { return errClosed }
	assert.Equal(t, "deal_closed", f.code(asAdmin, `{"id":"a"}`, key))
	f.during = func(context.Context) error { return nil }
	assert.Equal(t, "ok", f.code(asAdmin, `{"id":"b"}`, key))
}

func TestSecretIsNeverStored(t *testing.T) {
	f := newFixture(t)
	create := call(api.TokensCreate.Contract, asAdmin, `{"name":"ci","scopes":["rules:read"]}`, key)
	_, problem := f.Execute(t.Context(), create)
	require.Nil(t, problem)
	_, problem = f.Execute(t.Context(), create)
	assert.ErrorIs(t, problem, api.ErrNotReplayable)
	results, err := store.All(t.Context(), f.db.Read(), store.Value[[]byte], `SELECT result FROM idempotency_keys`)
	require.NoError(t, err)
	require.Len(t, results, 1)
	assert.Empty(t, results[0])
}

func TestUnstoredResultKeepsTheClaimUntilItsLeaseEnds(t *testing.T) {
	f := newFixture(t)
	f.during = func(context.Context) error { f.exec(`ALTER TABLE idempotency_keys RENAME TO lost`); return nil }
	assert.Equal(t, "idempotency_not_stored", f.code(asAdmin, `{"id":"a"}`, key))
	assert.Equal(t, api.AuditDone, f.entries(api.AuditListInput{}).Items[0].Outcome)

	f.exec(`ALTER TABLE lost RENAME TO idempotency_keys`)
	f.during = func(context.Context) error { return nil }
	assert.Equal(t, "idempotency_in_progress", f.code(asAdmin, `{"id":"a"}`, key))
	f.exec(`UPDATE idempotency_keys SET expires_at = expires_at - 15*60*1000`)
	assert.Equal(t, "ok", f.code(asAdmin, `{"id":"a"}`, key))
}

func TestResultIsKeptForADay(t *testing.T) {
	f := newFixture(t)
	f.code(asAdmin, `{"id":"a"}`, key)
	f.exec(`UPDATE idempotency_keys SET expires_at = expires_at - 23*3600*1000`)
	require.NoError(t, f.tidy(t.Context()))
	assert.Equal(t, "idempotency_key_reused", f.code(asAdmin, `{"id":"b"}`, key))
	f.exec(`UPDATE idempotency_keys SET expires_at = expires_at - 3600*1000`)
	assert.Equal(t, "ok", f.code(asAdmin, `{"id":"b"}`, key))
}

func TestLongCallRenewsItsLease(t *testing.T) {
	f := newFixture(t)
	f.keys.Lease = 40 * time.Millisecond
	f.during = func(ctx context.Context) error {
		expiry := func() int64 {
			at, _ := store.One(ctx, f.db.Read(), store.Value[int64], `SELECT expires_at FROM idempotency_keys`)
			return at
		}
		first := expiry()
		assert.Eventually(t, func() bool { return expiry() > first }, time.Minute, 5*time.Millisecond)
		return nil
	}
	assert.Equal(t, "ok", f.code(asAdmin, `{"id":"a"}`, key))
}

func TestKeyedCallOutlivesItsConnection(t *testing.T) {
	f := newFixture(t)
	connection, hangUp := context.WithCancel(t.Context())
	f.during = func(ctx context.Context) error { hangUp(); return ctx.Err() }
	_, _ = f.Execute(connection, call(closeDeal.Contract, asAdmin, `{"id":"a"}`, key))
	assert.Equal(t, "ok", f.code(asAdmin, `{"id":"a"}`, key))
	assert.EqualValues(t, 1, f.runs.Load())
}
