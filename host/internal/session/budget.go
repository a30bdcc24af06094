package session

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/store"
)

// maxReported bounds what one run can report, so that no total overflows.
const maxReported = 1 << 40

// The budgets look back over whole minutes and whole hours. Their windows are
// thus a little long, and no span of an hour or a day can exceed its limit.
func hourAgo(now time.Time) int64 { return now.Add(-time.Hour).Truncate(time.Minute).UnixMilli() }
func dayAgo(now time.Time) int64  { return now.Add(-24 * time.Hour).Truncate(time.Hour).UnixMilli() }

func usedToday(ctx context.Context, q store.Querier, now time.Time) (starts, tokens int64, err error) {
	err = q.QueryRowContext(ctx, `SELECT COALESCE(SUM(started), 0), COALESCE(SUM(tokens), 0)
		FROM session_hours WHERE hour >= $1`, dayAgo(now)).Scan(&starts, &tokens)
	return starts, tokens, err
}

func (c *change) holdIfOverBudget(r *record) (held bool, err error) {
	reason, err := c.exceededBudget(r)
	if err != nil || reason == "" {
		return false, step("read the budgets", err)
	}
	return true, c.hold(r, "over budget: "+reason)
}

// exceededBudget names the budget that forbids the session to start, if any.
func (c *change) exceededBudget(r *record) (string, error) {
	if r.gate == gateWaived {
		return "", nil
	}
	starts, tokens, err := usedToday(c.ctx, c.tx, c.at)
	if err != nil {
		return "", err
	}
	limits := c.limits()
	if starts+c.hour.Started >= int64(limits.PerDay) {
		return fmt.Sprintf("the limit of %d sessions a day is reached (limits.sessions.perDay)", limits.PerDay), nil
	}
	if tokens+c.hour.Tokens >= limits.TokensPerDay {
		return fmt.Sprintf("the limit of %d tokens a day is reached (limits.sessions.tokensPerDay)", limits.TokensPerDay), nil
	}
	starts, err = store.One(c.ctx, c.tx, store.Value[int64],
		`SELECT COALESCE(SUM(started), 0) FROM session_starts WHERE minute >= $1 AND rule_id = $2`, hourAgo(c.at), r.ruleID())
	limit := cmp.Or(r.perHour, limits.PerRulePerHour)
	if err != nil || starts < int64(limit) {
		return "", err
	}
	setting := "limits.sessions.perRulePerHour"
	if r.perHour > 0 {
		setting = "the rule's perHour"
	}
	return fmt.Sprintf("the limit of %d sessions an hour for rule %q is reached (%s)", limit, r.ruleID(), setting), nil
}

func (c *change) chargeStart(r *record) error {
	c.hour.Started++
	return c.exec(`INSERT INTO session_starts (minute, rule_id, started, per_hour) VALUES ($1, $2, 1, $3)
		ON CONFLICT (minute, rule_id) DO UPDATE SET started = session_starts.started + 1, per_hour = excluded.per_hour`,
		millis(c.at.Truncate(time.Minute)), r.ruleID(), r.perHour)
}

// chargeUsage adds what an agent reported, which can never be a refund.
func (c *change) chargeUsage(r *record, u agent.Usage) {
	input, output := bounded(u.InputTokens), bounded(u.OutputTokens)
	total, cost := max(bounded(u.TotalTokens), input+output), bounded(u.CostUSD)
	r.Usage.InputTokens += input
	r.Usage.OutputTokens += output
	r.Usage.TotalTokens += total
	r.Usage.CostUSD += cost
	c.hour.Tokens += total
	c.hour.CostUSD += cost
}

func bounded[N int64 | float64](n N) N { return min(max(n, 0), maxReported) }

func (c *change) writeTotals() error {
	for status, delta := range c.counts {
		if delta == 0 {
			continue
		}
		err := c.exec(`INSERT INTO session_counts (status, sessions) VALUES ($1, $2)
			ON CONFLICT (status) DO UPDATE SET sessions = session_counts.sessions + excluded.sessions`, string(status), delta)
		if err != nil {
			return err
		}
	}
	h := c.hour
	if h == (api.SessionHour{}) {
		return nil
	}
	return c.exec(`INSERT INTO session_hours AS h (hour, created, started, succeeded, failed, tokens, cost_usd)
		VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (hour) DO UPDATE SET created = h.created + excluded.created, started = h.started + excluded.started,
			succeeded = h.succeeded + excluded.succeeded, failed = h.failed + excluded.failed,
			tokens = h.tokens + excluded.tokens, cost_usd = h.cost_usd + excluded.cost_usd`,
		millis(c.at.Truncate(time.Hour)), h.Created, h.Started, h.Succeeded, h.Failed, h.Tokens, h.CostUSD)
}
