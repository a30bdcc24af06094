package journal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// List returns a page of deliveries, newest first, each with the outcomes of
// the rules that did more than answer null.
func (j *Journal) List(ctx context.Context, in api.DeliveryListInput) (page api.Page[api.Delivery], err error) {
	before, err := in.Before()
	if err != nil {
		return page, err
	}
	ids, err := j.Span(ctx, in.DeliveryFilter)
	if err != nil {
		return page, err
	}
	ids.Last = min(ids.Last, before-1)
	deliveries, err := j.list(ctx, in.DeliveryFilter, ids, newestFirst, in.Size()+1)
	return api.NewPage(in.PageInput, deliveries, api.Delivery.EventID), err
}

// Oldest is [Journal.List] for the first deliveries of a span, oldest first.
func (j *Journal) Oldest(ctx context.Context, filter api.DeliveryFilter, ids Span, limit int) ([]api.Delivery, error) {
	return j.list(ctx, filter, ids, oldestFirst, limit)
}

func (j *Journal) list(ctx context.Context, filter api.DeliveryFilter, ids Span, order order, limit int) ([]api.Delivery, error) {
	rows, err := j.find(ctx, filter, ids, order, limit)
	if err != nil {
		return nil, err
	}
	outcomes, err := j.outcomes(ctx, rows)
	deliveries := make([]api.Delivery, len(rows))
	for i, r := range rows {
		deliveries[i] = describe(r, outcomes[r.ID])
	}
	return deliveries, err
}

// Get returns a delivery with the outcome of every rule it was offered to, or
// [api.ErrNotFound].
func (j *Journal) Get(ctx context.Context, id int64) (api.Delivery, error) {
	j.catchUp()
	// Outcomes first: a delivery found done has its ruleset by then.
	found, err := j.outcomes(ctx, []row{{ID: id}})
	if err != nil {
		return api.Delivery{}, err
	}
	rows, err := j.rowsFrom(ctx, id, 1)
	if err != nil {
		return api.Delivery{}, err
	}
	r := rows[0]
	ruleset, err := j.ruleset(ctx, r.rulesetID)
	delivery, outcomes := describe(r, found[id]), found[id]
	if err != nil || ruleset == nil {
		return delivery, err
	}
	_, fanningOut := outcomes[AllRules]
	delivery.Outcomes = delivery.Outcomes[:0]
	for _, member := range ruleset.Members {
		outcome, stored := outcomes[member.ID]
		if !stored {
			outcome = api.Outcome{RuleID: member.ID, Version: member.Version, Status: api.OutcomeNoMatch}
			if !member.Wants(r.Event.Name) {
				outcome.Status, outcome.Reason = api.OutcomeFiltered, "the rule takes only "+strings.Join(member.Events, ", ")
			} else if fanningOut {
				outcome.Status = api.OutcomePending
			}
		}
		delivery.Outcomes = append(delivery.Outcomes, outcome)
	}
	return delivery, nil
}

// outcomes returns the stored outcomes and pending calls of rows, by receipt and rule.
func (j *Journal) outcomes(ctx context.Context, rows []row) (map[int64]map[string]api.Outcome, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = strconv.FormatInt(r.ID, 10)
	}
	among := ` WHERE delivery IN (` + strings.Join(ids, ",") + `)`
	// One statement sees one state: a call is never between the two tables.
	found, err := store.All(ctx, j.db.Read(), func(row store.Row) (o recorded, err error) {
		var encoded []byte
		o.Status = api.OutcomePending
		if err = row.Scan(&o.receipt, &o.RuleID, &o.Version, &encoded); err == nil {
			err = api.Unmarshal(encoded, &o.Outcome)
		}
		return o, err
	}, `SELECT delivery, rule_id, 0, outcome FROM outcomes`+among+` UNION ALL SELECT delivery, rule_id, version, '{}' FROM pending_calls`+among)

	byReceipt := map[int64]map[string]api.Outcome{}
	for _, o := range found {
		if byReceipt[o.receipt] == nil {
			byReceipt[o.receipt] = map[string]api.Outcome{}
		}
		byReceipt[o.receipt][o.RuleID] = o.Outcome
	}
	return byReceipt, err
}

func describe(r row, outcomes map[string]api.Outcome) api.Delivery {
	d := api.Delivery{
		ID: api.ReceiptID(r.ID), ReceivedAt: time.UnixMilli(r.ReceivedAt).UTC(), Kind: r.Kind, Source: r.Source,
		Event: r.Event.Name, DeliveryID: r.DeliveryID, Size: r.size, ReplayOf: api.ReceiptID(r.ReplayOf),
		Status: api.DeliveryDone, Outcomes: []api.Outcome{},
	}
	counts := map[api.OutcomeStatus]int{}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		o := outcomes[id]
		if o.Status == api.OutcomePending {
			d.Status = api.DeliveryPending
		}
		if id != AllRules && o.Status != api.OutcomeNoMatch && o.Status != api.OutcomeFiltered {
			d.Outcomes = append(d.Outcomes, o)
			counts[o.Status]++
		}
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		if part := string(status); counts[status] == 1 {
			parts = append(parts, part)
		} else {
			parts = append(parts, fmt.Sprintf("%s ×%d", part, counts[status]))
		}
	}
	otherwise := api.OutcomeNoMatch
	if d.Status == api.DeliveryPending {
		otherwise = api.OutcomePending
	}
	d.Summary = cmp.Or(strings.Join(parts, ", "), string(otherwise))
	return d
}
