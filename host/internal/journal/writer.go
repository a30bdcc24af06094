package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// commitTimeout turns a PostgreSQL server that has gone silent into a 503.
const commitTimeout = 8 * time.Second

// rowOverhead estimates what a delivery takes beside its payload, indexes included.
const rowOverhead = 220

var (
	insertPacks      = &store.Rows{Width: 5, Query: `INSERT INTO packs (id, count, stored_at, size, data) VALUES {{rows}}`}
	insertDeliveries = &store.Rows{Width: 12, Query: `INSERT INTO deliveries
		(id, kind, source, delivery_id, event, received_at, ruleset, pack, start, size, replay_of, forced) VALUES {{rows}}`}
	upsertCalls = &store.Rows{Width: 4, Query: `INSERT INTO pending_calls (rule_id, delivery, version, owner) VALUES {{rows}}
		ON CONFLICT (rule_id, delivery) DO UPDATE SET owner = excluded.owner`}
	insertOutcomes = &store.Rows{Width: 4, Query: `INSERT INTO outcomes (delivery, rule_id, status, outcome) VALUES {{rows}}
		ON CONFLICT DO NOTHING`}
	deleteFanOuts = &store.Rows{Width: 1, Query: `DELETE FROM pending_calls WHERE rule_id = '' AND delivery IN ({{rows}})`}
)

// writer turns batches into transactions. Only the journal's goroutine uses it.
type writer struct {
	node string
	// doubtful holds the calls taken by commits that reported failure. Had one
	// gone through after all, they would be this node's, with nobody running them.
	doubtful []Call
}

// commit takes its time where it can, until hurried.
func (w *writer) commit(db *store.DB, b *batch, hurried func() bool) (err error) {
	ctx := context.Background()
	if db.Postgres() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, commitTimeout)
		defer cancel()
	}
	var taken []Call
	write := func(tx *store.Tx) error {
		calls, err := w.write(ctx, tx, b)
		if err == nil && db.Postgres() {
			taken = calls
		}
		return err
	}
	if b.awaited || b.crowded() {
		err = db.Write(ctx, write)
	} else {
		err = db.WritePaced(ctx, store.Pace{Span: b.span(), Hurried: hurried}, write)
	}
	if err != nil {
		w.doubtful = append(w.doubtful, taken...)
		return fmt.Errorf("write the journal: %w", err)
	}
	w.doubtful = nil
	return nil
}

// write returns the calls that it made this node's.
func (w *writer) write(ctx context.Context, tx *store.Tx, b *batch) ([]Call, error) {
	tx.Notify(Topic)
	count, now := b.deliveries(), time.Now()
	bytes := count * rowOverhead
	for _, p := range b.packs {
		bytes += len(p.data)
	}
	lastID, err := store.One(ctx, tx, store.Value[int64],
		`UPDATE journal_head SET last_id = last_id + $1, bytes = bytes + $2 RETURNING last_id`, count, bytes)
	if err != nil {
		return nil, err
	}
	for _, call := range w.doubtful {
		_, err := tx.ExecContext(ctx, `UPDATE pending_calls SET owner = '' WHERE rule_id = $1 AND delivery = $2 AND owner = $3`,
			call.RuleID, call.Receipt, w.node)
		if err != nil {
			return nil, err
		}
	}
	// Most calls for all rules finish before their receipt is committed, and need no row.
	fannedOut := map[int64]bool{}
	for _, call := range b.finished {
		if call.RuleID == AllRules {
			fannedOut[call.Receipt] = true
		}
	}
	taken, err := w.append(ctx, tx, b.packs, lastID-int64(count)+1, fannedOut)
	if err != nil {
		return nil, err
	}
	if err := w.settle(ctx, tx, &b.settlements, fannedOut, now); err != nil {
		return nil, err
	}
	for _, c := range b.claims {
		if err := w.claim(ctx, tx, c); err != nil {
			return nil, err
		}
		taken = append(taken, c.calls...)
	}
	return taken, countActivity(ctx, tx, b, now)
}

// append numbers the packs from id, and takes their receipts out of fannedOut.
func (w *writer) append(ctx context.Context, tx *store.Tx, packs []*pack, id int64, fannedOut map[int64]bool) (taken []Call, err error) {
	packRows, deliveryRows, callRows := tx.Rows(ctx, insertPacks), tx.Rows(ctx, insertDeliveries), tx.Rows(ctx, upsertCalls)
	for _, p := range packs {
		if p.first == 0 {
			p.first = id
		} else if p.first != id {
			return nil, fmt.Errorf("delivery %d would be stored as %d: another program has written to the journal", p.first, id)
		}
		start := int64(0)
		for _, e := range p.Entries {
			deliveryRows.Add(id, e.Kind, e.Source, e.DeliveryID, e.Event, e.ReceivedAt, e.Ruleset, p.first, start, e.Size, e.ReplayOf, e.Forced)
			switch {
			case fannedOut[id]:
				delete(fannedOut, id)
			case e.Pending && e.Ruleset == 0:
				callRows.Add(AllRules, id, int64(0), "")
			case e.Pending:
				callRows.Add(AllRules, id, int64(0), p.owner)
				taken = append(taken, Call{Receipt: id})
			}
			id, start = id+1, start+e.Size
		}
		packRows.Add(p.first, len(p.Entries), p.StoredAt, start, p.data)
	}
	for _, rows := range []*store.RowWriter{packRows, deliveryRows, callRows} {
		if err := rows.Flush(); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

func (w *writer) settle(ctx context.Context, tx *store.Tx, s *settlements, fannedOut map[int64]bool, now time.Time) error {
	for _, r := range s.rulesets {
		_, err := tx.ExecContext(ctx, `INSERT INTO rulesets (id, members, used_at) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET used_at = excluded.used_at`, r.id, r.encoded, now.UnixMilli())
		if err != nil {
			return err
		}
	}
	for _, a := range s.assigned {
		if _, err := tx.ExecContext(ctx, `UPDATE deliveries SET ruleset = $1 WHERE id = $2`, a.ruleset, a.receipt); err != nil {
			return err
		}
	}

	outcomeRows, deferredRows, fanOuts := tx.Rows(ctx, insertOutcomes), tx.Rows(ctx, upsertCalls), tx.Rows(ctx, deleteFanOuts)
	for _, o := range s.outcomes {
		encoded, err := api.Marshal(o.Outcome)
		if err != nil {
			return err
		}
		outcomeRows.Add(o.receipt, o.RuleID, string(o.Status), string(encoded))
	}
	if err := outcomeRows.Flush(); err != nil {
		return err
	}
	// PostgreSQL refuses an upsert that names one row twice.
	seen := map[Call]bool{}
	for _, call := range s.deferred {
		if key := (Call{Receipt: call.Receipt, RuleID: call.RuleID}); !seen[key] {
			seen[key] = true
			deferredRows.Add(call.RuleID, call.Receipt, call.Version, "")
		}
	}
	if err := deferredRows.Flush(); err != nil {
		return err
	}
	for _, call := range s.finished {
		if call.RuleID == AllRules {
			continue
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM pending_calls WHERE rule_id = $1 AND delivery = $2`, call.RuleID, call.Receipt); err != nil {
			return err
		}
	}
	for receipt := range fannedOut {
		fanOuts.Add(receipt)
	}
	return fanOuts.Flush()
}

// claimOldest names a last id. Given IN, PostgreSQL runs the limited query again
// for each call of a backlog that its statistics do not yet show.
const claimOldest = `UPDATE pending_calls SET owner = $1
	WHERE rule_id = $2 AND ` + unowned + ` AND delivery <= (SELECT max(delivery) FROM (
		SELECT delivery FROM pending_calls WHERE rule_id = $2 AND ` + unowned + ` ORDER BY delivery LIMIT $3) AS oldest)
	RETURNING delivery, rule_id, version`

func (w *writer) claim(ctx context.Context, tx *store.Tx, c *claim) (err error) {
	c.calls, err = store.All(ctx, tx, scanCall, claimOldest, w.node, c.ruleID, c.limit)
	slices.SortFunc(c.calls, func(a, b Call) int { return cmp.Compare(a.Receipt, b.Receipt) })
	return err
}

// unowned selects the calls that the node in $1 may claim.
const unowned = `owner <> $1 AND owner NOT IN (SELECT id FROM nodes)`

func scanCall(row store.Row) (call Call, err error) {
	err = row.Scan(&call.Receipt, &call.RuleID, &call.Version)
	return call, err
}
