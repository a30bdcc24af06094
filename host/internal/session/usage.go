package session

import (
	"cmp"
	"context"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const defaultUsageHours = 24

// Usage reads totals only, so it costs the same however many sessions are stored.
func (s *Service) Usage(ctx context.Context, in api.SessionsUsageInput) (u api.SessionUsage, err error) {
	now, limits := s.now().UTC(), s.limits()
	u.Concurrent.Limit, u.Sessions.Limit, u.Tokens.Limit = int64(limits.Concurrent), int64(limits.PerDay), limits.TokensPerDay
	if u.Concurrent.Used, err = slotsTaken(ctx, s.db.Read()); err != nil {
		return u, err
	}
	if u.Sessions.Used, u.Tokens.Used, err = usedToday(ctx, s.db.Read(), now); err != nil {
		return u, err
	}
	if u.Counts, err = s.countByStatus(ctx); err != nil {
		return u, err
	}
	if u.Rules, err = s.ruleBudgets(ctx, now); err != nil {
		return u, err
	}
	u.Hours, err = s.lastHours(ctx, now, cmp.Or(in.Hours, defaultUsageHours))
	return u, err
}

func (s *Service) countByStatus(ctx context.Context) (map[api.SessionStatus]int64, error) {
	counts := map[api.SessionStatus]int64{}
	for _, status := range api.SessionStatuses {
		counts[status] = 0
	}
	_, err := store.All(ctx, s.db.Read(), func(row store.Row) (status api.SessionStatus, err error) {
		var sessions int64
		err = row.Scan(&status, &sessions)
		counts[status] = sessions
		return status, err
	}, `SELECT status, sessions FROM session_counts`)
	return counts, err
}

func (s *Service) ruleBudgets(ctx context.Context, now time.Time) (map[string]api.Budget, error) {
	budgets := map[string]api.Budget{}
	_, err := store.All(ctx, s.db.Read(), func(row store.Row) (rule string, err error) {
		var started, perHour int64
		err = row.Scan(&rule, &started, &perHour)
		budgets[rule] = api.Budget{Used: budgets[rule].Used + started, Limit: cmp.Or(perHour, int64(s.limits().PerRulePerHour))}
		return rule, err
	}, `SELECT rule_id, started, per_hour FROM session_starts WHERE minute >= $1 ORDER BY minute`, hourAgo(now))
	return budgets, err
}

// lastHours includes the hours in which nothing happened.
func (s *Service) lastHours(ctx context.Context, now time.Time, count int) ([]api.SessionHour, error) {
	hours := make([]api.SessionHour, count)
	for i := range hours {
		hours[i].Start = now.Truncate(time.Hour).Add(time.Duration(i+1-count) * time.Hour)
	}
	active, err := store.All(ctx, s.db.Read(), func(row store.Row) (h api.SessionHour, err error) {
		err = row.Scan(timeColumn{&h.Start}, &h.Created, &h.Started, &h.Succeeded, &h.Failed, &h.Tokens, &h.CostUSD)
		return h, err
	}, `SELECT hour, created, started, succeeded, failed, tokens, cost_usd FROM session_hours WHERE hour BETWEEN $1 AND $2`,
		millis(hours[0].Start), millis(now))
	for _, h := range active {
		hours[h.Start.Sub(hours[0].Start)/time.Hour] = h
	}
	return hours, err
}
