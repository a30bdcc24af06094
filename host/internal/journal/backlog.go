package journal

import (
	"context"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const maxBacklogCount = 100_000

// waitingRules hops from one rule id to the next, whatever the backlog's size.
const waitingRules = `WITH RECURSIVE waiting (rule_id) AS (
		SELECT min(rule_id) FROM pending_calls
		UNION ALL
		SELECT (SELECT min(rule_id) FROM pending_calls WHERE rule_id > waiting.rule_id) FROM waiting WHERE rule_id IS NOT NULL
	) `

// Unclaimed returns the oldest call that this node could claim, for each rule
// that has one.
func (j *Journal) Unclaimed(ctx context.Context) ([]Call, error) {
	return store.All(ctx, j.db.Read(), scanCall, waitingRules+`, oldest (rule_id, delivery) AS MATERIALIZED (
			SELECT rule_id, (SELECT delivery FROM pending_calls WHERE rule_id = waiting.rule_id AND `+unowned+` ORDER BY delivery LIMIT 1) FROM waiting)
		SELECT delivery, rule_id, (SELECT version FROM pending_calls WHERE rule_id = oldest.rule_id AND delivery = oldest.delivery)
		FROM oldest WHERE delivery IS NOT NULL`, j.node)
}

// Backlog counts the pending calls of each rule that has any, [AllRules] included.
func (j *Journal) Backlog(ctx context.Context) ([]api.Backlog, error) {
	j.catchUp()
	return store.All(ctx, j.db.Read(), func(row store.Row) (b api.Backlog, err error) {
		err = row.Scan(&b.RuleID, &b.Calls)
		return b, err
	}, waitingRules+`
		SELECT rule_id, (SELECT count(*) FROM (SELECT 1 FROM pending_calls WHERE rule_id = waiting.rule_id LIMIT $1) AS counted)
		FROM waiting WHERE rule_id IS NOT NULL`, maxBacklogCount)
}

// Accounted returns the rules that have an outcome or a call of their own, for
// each receipt from first to last.
func (j *Journal) Accounted(ctx context.Context, first, last int64) (map[Call]bool, error) {
	calls, err := store.All(ctx, j.db.Read(), scanCall, `
		SELECT delivery, rule_id, 0 FROM outcomes WHERE delivery BETWEEN $1 AND $2
		UNION ALL SELECT delivery, rule_id, 0 FROM pending_calls WHERE delivery BETWEEN $1 AND $2`, first, last)
	accounted := make(map[Call]bool, len(calls))
	for _, call := range calls {
		accounted[call] = true
	}
	return accounted, err
}
