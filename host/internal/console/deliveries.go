package console

import (
	"cmp"
	"slices"

	"github.com/hookcell/hookcell/host/api"
)

// outlineSize is how many members of a payload's object or array unfold at once.
const outlineSize = 200

func deliveriesPage(v *visit) {
	v.show(page{Template: "deliveries", Section: "deliveries", Title: "Deliveries", Refresh: v.whileNewest(), Data: struct {
		api.Page[api.Delivery]
		Sources    []api.Source
		JournalOff bool
	}{readQuery(v, api.DeliveriesList), read(v, api.SourcesList, api.None{}).Items, v.JournalOff}})
}

func deliveryPage(v *visit) {
	delivery := readQuery(v, api.DeliveriesGet)
	p := page{Template: "delivery", Section: "deliveries", Title: "Delivery " + delivery.ID}
	if delivery.Status == api.DeliveryPending {
		p.Refresh = briskly
	}
	// The stored outcomes stand in until the explanation, which reruns rules, arrives.
	var stored []api.RuleExplanation
	for _, outcome := range delivery.Outcomes {
		stored = append(stored, api.RuleExplanation{RuleID: outcome.RuleID, Version: outcome.Version, Why: outcome.Reason, Stored: &outcome})
	}
	p.Data = struct {
		api.Delivery
		Rules []api.RuleExplanation
	}{delivery, byInterest(stored)}
	v.show(p)
}

func explanationPart(v *visit) {
	v.showPart("outcomes", byInterest(readQuery(v, api.DeliveriesExplain).Rules))
}

// byInterest puts the rules that did something first, and those never called last.
func byInterest(rules []api.RuleExplanation) []api.RuleExplanation {
	rank := func(r api.RuleExplanation) int {
		switch {
		case r.Stored == nil || r.Stored.Status == api.OutcomeFiltered:
			return 2
		case r.Stored.Status == api.OutcomeNoMatch:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(rules, func(a, b api.RuleExplanation) int { return cmp.Compare(rank(a), rank(b)) })
	return rules
}

func outlinePart(v *visit) {
	query := v.r.URL.Query()
	in := api.OutlineInput{Limit: outlineSize, Cursor: query.Get("cursor")}
	in.ID, in.Pointer = v.id(), query.Get("pointer")
	v.showPart("outline", struct {
		api.Page[api.PayloadMember]
		Path, Pointer string
	}{read(v, api.DeliveriesOutline, in), "/deliveries/" + in.ID, in.Pointer})
}

func payloadFile(v *visit) {
	in := api.PayloadInput{ID: v.id(), Pointer: v.r.URL.Query().Get("pointer")}
	v.download("delivery-"+in.ID+".json", string(read(v, api.DeliveriesPayload, in).Payload))
}

func sourcesPage(v *visit) {
	v.show(page{Template: "sources", Section: "sources", Title: "Sources", Refresh: steadily, Data: readQuery(v, api.SourcesList)})
}
