package session

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
)

func TestHourlyBudgetHoldsUntilAnOperatorReleases(t *testing.T) {
	f := setup(t)
	f.limit(func(l *Limits) { l.PerRulePerHour = 1 })
	f.cancel(f.add())
	f.add()
	over := f.add()
	f.complete(f.next(), 0)

	_, err := f.claim(over)
	assert.ErrorIs(t, err, api.ErrConflict)
	assert.ErrorContains(t, err, `held (over budget: the limit of 1 sessions an hour for rule "review"`)
	assert.Equal(t, f.add(byRule("other")), f.next(), "each rule has its own")
	assert.Equal(t, f.add(func(r *Request, _ *abi.SessionRequest) { r.Policy.PerHour = 2 }), f.next())
	assert.Equal(t, map[string]api.Budget{"review": {Used: 2, Limit: 2}, "other": {Used: 1, Limit: 1}}, f.usage().Rules)

	_, err = f.Approve(t.Context(), ref(over))
	require.NoError(t, err)
	require.Equal(t, over, f.next())
	f.complete(over, 0)

	_, err = f.Retry(t.Context(), ref(over))
	require.NoError(t, err)
	assert.Empty(t, f.next(), "a release is good for one start")
	_, err = f.CancelAll(t.Context(), api.SessionsCancelAllInput{Status: api.SessionRunning})
	require.NoError(t, err)
	f.pass(62 * time.Minute)
	assert.Equal(t, api.SessionHeld, f.get(over).Status)
	assert.Equal(t, f.add(), f.next(), "the hour has passed")
}

func TestDailyBudgets(t *testing.T) {
	for setting, limit := range map[string]func(*Limits){
		"limits.sessions.perDay":       func(l *Limits) { l.PerDay = 1 },
		"limits.sessions.tokensPerDay": func(l *Limits) { l.TokensPerDay = 500 },
	} {
		f := setup(t)
		f.limit(limit)
		f.add()
		f.complete(f.next(), 500)
		f.pass(23 * time.Hour)
		over := f.add(byRule("other"))
		assert.Empty(t, f.next())
		assert.Contains(t, f.get(over).Reason, setting)
		f.pass(2 * time.Hour)
		assert.Equal(t, f.add(), f.next())
	}
}

func TestReportedTokensCannotOverflowOrRefund(t *testing.T) {
	f := setup(t)
	f.addMany(3)
	claimed := []string{f.next(), f.next(), f.next()}
	for i, tokens := range []int64{math.MaxInt64, math.MaxInt64, math.MinInt64} {
		f.complete(claimed[i], tokens)
	}
	assert.EqualValues(t, 2*maxReported, f.usage().Tokens.Used)
}

func TestApprovalIsNoWayAroundABudgetOrARejection(t *testing.T) {
	f := setup(t)
	f.limit(func(l *Limits) { l.PerDay = 1 })
	first, second, rejected := f.add(onApproval), f.add(onApproval), f.add(onApproval)
	assert.Empty(t, f.next())

	session, err := f.Reject(t.Context(), api.SessionStopInput{SessionRef: ref(rejected), Reason: "spam"})
	require.NoError(t, err)
	assert.Equal(t, "rejected: spam", session.Reason)
	changed, err := f.ApproveAll(t.Context(), api.SessionFilter{})
	require.NoError(t, err)
	assert.Equal(t, 2, changed.Changed)
	assert.Equal(t, []string{first, ""}, []string{f.next(), f.next()})
	assert.Contains(t, f.get(second).Reason, "over budget")

	session, err = f.Retry(t.Context(), ref(rejected))
	require.NoError(t, err)
	assert.Equal(t, needsApproval, session.Reason)
}

func TestAFloodInTheInboxIsAllAccountedFor(t *testing.T) {
	f := setup(t)
	f.addMany(2*batchSize + 50)
	for f.next() != "" {
		continue
	}
	usage := f.usage()
	assert.EqualValues(t, 30, usage.Counts[api.SessionRunning])
	assert.EqualValues(t, 2*batchSize+20, usage.Counts[api.SessionHeld])
	assert.Equal(t, api.Budget{Used: 30, Limit: 100}, usage.Sessions)

	spared := f.add(byRule("other"))
	changed, err := f.CancelAll(t.Context(), api.SessionsCancelAllInput{
		Rule: "review",
	})
	require.NoError(t, err)
	assert.Equal(t, 2*batchSize+50, changed.Changed)
	assert.Equal(t, api.SessionQueued, f.get(spared).Status)
}

func TestUsageByHour(t *testing.T) {
	f := setup(t)
	f.pass(time.Until(time.Now().Truncate(time.Hour).Add(61 * time.Minute)))
	f.addMany(2)
	f.pass(2 * time.Hour)
	f.complete(f.next(), 70)

	usage, err := f.Usage(t.Context(), api.SessionsUsageInput{Hours: 3})
	require.NoError(t, err)
	hour := f.now().UTC().Truncate(time.Hour)
	assert.Equal(t, []api.SessionHour{
		{Start: hour.Add(-2 * time.Hour), Created: 2},
		{Start: hour.Add(-time.Hour)},
		{Start: hour, Started: 1, Succeeded: 1, Tokens: 70},
	}, usage.Hours)
}

func TestLimitsNameTheKeyAtFault(t *testing.T) {
	require.NoError(t, DefaultLimits().Validate())
	for key, spoil := range map[string]func(*Limits){
		"concurrent":     func(l *Limits) { l.Concurrent = 0 },
		"perRulePerHour": func(l *Limits) { l.PerRulePerHour = 0 },
		"perDay":         func(l *Limits) { l.PerDay = -1 },
		"tokensPerDay":   func(l *Limits) { l.TokensPerDay = 0 },
		"timeout":        func(l *Limits) { l.Timeout = 20 },
	} {
		limits := DefaultLimits()
		spoil(&limits)
		assert.ErrorContains(t, limits.Validate(), key)
	}
}
