package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/operation"
)

// Explain reruns the rules that a delivery was offered to, and those of its
// kind that it was not.
func (s *Service) Explain(ctx context.Context, in api.ExplainInput) (out api.Explanation, err error) {
	if err := operation.Require(ctx, api.ScopeRulesRead); err != nil {
		return out, err
	}
	e := explainer{Service: s, only: in.Rule}
	if err := e.open(ctx, in.ID); err != nil {
		return out, err
	}
	out.Delivery = e.delivery
	for _, outcome := range e.delivery.Outcomes {
		if in.Rule == "" || in.Rule == outcome.RuleID {
			explanation, err := e.offered(ctx, outcome)
			if err != nil {
				return out, err
			}
			out.Rules = append(out.Rules, explanation)
		}
	}
	others, err := e.otherRules(ctx)
	if err != nil {
		return out, err
	}
	for _, rule := range others {
		explanation, err := e.notOffered(ctx, rule)
		if err != nil {
			return out, err
		}
		out.Rules = append(out.Rules, explanation)
	}
	return out, nil
}

// explainer works on one delivery.
type explainer struct {
	*Service
	only     string
	delivery api.Delivery
	document *document.Document
}

func (e *explainer) open(ctx context.Context, ref string) error {
	id, err := e.Journal.Resolve(ctx, ref)
	if err != nil {
		return err
	}
	if e.delivery, err = e.Journal.Get(ctx, id); err != nil {
		return err
	}
	receipt, err := e.Journal.Reader().Read(ctx, id)
	if err != nil {
		return err
	}
	payload, err := document.Parse(receipt.Event.Payload)
	if err == nil {
		e.document = document.New(receipt.Delivery, payload)
	}
	return err
}

func (e *explainer) offered(ctx context.Context, stored api.Outcome) (api.RuleExplanation, error) {
	out := api.RuleExplanation{RuleID: stored.RuleID, Version: stored.Version, Stored: &stored, Why: why(stored)}
	if stored.Version == 0 {
		out.Note = "the rule is compiled into the host, so it cannot be rerun"
		return out, nil
	}
	rule, err := e.Rules.Stored(ctx, stored.RuleID, stored.Version)
	// A rule that is removed and added again counts its versions anew.
	if errors.Is(err, api.ErrNotFound) || err == nil && e.delivery.ReplayOf == "" && rule.AddedAt.After(e.delivery.ReceivedAt) {
		out.Note = "that version is no longer stored, so it cannot be rerun"
		return out, nil
	}
	if err == nil {
		err = e.rerun(ctx, rule, &out)
	}
	if err != nil || out.Rerun == nil {
		return out, err
	}
	if !agrees(stored.Status, out.Rerun.Status) {
		out.Note = "the rerun differs from what is stored: grants, limits, folders or the host's config have changed, or the rule depends on capabilities or chance"
	} else if read, ok := lastDeliveryRead(*out.Rerun); ok && stored.Status == api.OutcomeNoMatch {
		out.Why += "; the last field it read " + read
	}
	return out, nil
}

// otherRules returns the rules in question that were not offered the delivery.
func (e *explainer) otherRules(ctx context.Context) (others []api.Rule, err error) {
	offered := map[string]bool{}
	for _, outcome := range e.delivery.Outcomes {
		offered[outcome.RuleID] = true
	}
	if offered[e.only] {
		return nil, nil
	}
	if e.only != "" {
		rule, err := e.Rules.Stored(ctx, e.only, 0)
		return []api.Rule{rule}, err
	}
	var in api.RuleListInput
	for {
		page, err := e.Rules.List(ctx, in)
		others = append(others, slices.DeleteFunc(page.Items, func(r api.Rule) bool { return offered[r.ID] || r.Kind != e.delivery.Kind })...)
		if in.Cursor = page.Next; err != nil || page.Next == "" {
			return others, err
		}
	}
}

func (e *explainer) notOffered(ctx context.Context, rule api.Rule) (out api.RuleExplanation, err error) {
	out = api.RuleExplanation{RuleID: rule.ID, Version: rule.Version}
	switch {
	case rule.Kind != e.delivery.Kind:
		out.Why = fmt.Sprintf("the rule handles %s deliveries, and this one is of kind %s", rule.Kind, e.delivery.Kind)
		out.Note = "it is never called for this kind"
		return out, nil
	case e.delivery.Status == api.DeliveryPending && len(e.delivery.Outcomes) == 0:
		out.Why = "the delivery is waiting for a node that runs rules"
	case rule.AddedAt.After(e.delivery.ReceivedAt):
		out.Why = "the rule was added after the delivery arrived"
	case rule.Version == 1:
		out.Why = "the rule was disabled when the delivery arrived"
	default:
		out.Why = "the rule was disabled, or of another kind, when the delivery arrived"
	}
	return out, e.rerun(ctx, rule, &out)
}

func (e *explainer) rerun(ctx context.Context, rule api.Rule, out *api.RuleExplanation) error {
	if len(rule.Events) > 0 && !slices.Contains(rule.Events, e.delivery.Event) {
		out.Note = "its event filter leaves out " + e.delivery.Event
		return nil
	}
	loaded, err := e.load(ctx, rule, nil)
	if errors.Is(err, api.ErrBadModule) {
		out.Note = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	defer loaded.Module.Close()
	run, err := loaded.Trace(ctx, e.document, nil)
	if out.Rerun = &run; e.only != "" {
		out.Config = rule.Config
	}
	return err
}

var reasons = map[api.OutcomeStatus]string{
	api.OutcomePending:   "the rule has not answered yet",
	api.OutcomeFiltered:  "the rule was not called",
	api.OutcomeNoMatch:   "the rule answered null",
	api.OutcomeSession:   "the rule made the session",
	api.OutcomeDuplicate: "an earlier receipt of this delivery already made the session",
	api.OutcomeSkipped:   "the rule asked for a session, which was skipped",
	api.OutcomeRefused:   "the rule's answer was refused",
	api.OutcomeFailed:    "the rule failed",
	api.OutcomeShadow:    "the rule answered, but it is in shadow mode",
	api.OutcomeRemoved:   "the rule was removed before it answered",
}

func why(stored api.Outcome) string {
	sentence := reasons[stored.Status]
	if stored.Status == api.OutcomeSession || stored.Status == api.OutcomeDuplicate {
		return sentence + " " + stored.SessionID
	}
	if firstLine, _, _ := strings.Cut(stored.Reason, "\n"); firstLine != "" {
		sentence += ": " + firstLine
	}
	return sentence
}

// agrees reports whether a rerun is consistent with what is stored.
func agrees(stored, rerun api.OutcomeStatus) bool {
	switch stored {
	case api.OutcomePending, api.OutcomeRemoved:
		return true
	case api.OutcomeShadow:
		return rerun == api.OutcomeSession || rerun == api.OutcomeRefused
	}
	return stored == rerun || stored.Matched() && rerun == api.OutcomeSession
}

// lastDeliveryRead names the field that most likely made a rule say no.
func lastDeliveryRead(run api.DryRun) (phrase string, ok bool) {
	for _, read := range slices.Backward(run.Reads) {
		switch {
		case run.MoreReads || read.Pointer == "" || strings.HasPrefix(read.Pointer, "/config"):
		case read.Value == "":
			return "was " + read.Pointer + ", which is absent", true
		default:
			return "was " + read.Pointer + " = " + read.Value, true
		}
	}
	return "", false
}
