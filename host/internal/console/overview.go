package console

import (
	"slices"
	"time"

	"github.com/hookcell/hookcell/host/api"
)

const (
	overviewRows = 6
	// A source's refusals are news for this long.
	refusalNews = time.Hour
)

// overview leaves nil what the caller may not read.
type overview struct {
	Period  period
	Periods []period
	Charts  []chart
	Tokens  chart
	CostUSD float64

	Activity     *api.Activity
	Usage        *api.SessionUsage
	Held, Recent *api.Page[api.Session]
	Rules        *api.Page[api.Rule]
	Sources      *api.Page[api.Source]
	// Steps is set until there is a session.
	Steps *steps
}

// HeldCount is how many sessions wait for approval.
func (o overview) HeldCount() int64 { return o.Usage.Counts[api.SessionHeld] }

// steps says how far a new host is on the way to its first session.
type steps struct{ HasRule, HasDelivery bool }

func overviewPage(v *visit) {
	o := overview{Period: periods[0], Periods: periods}
	if i := slices.IndexFunc(periods, func(p period) bool { return p.Name == v.r.URL.Query().Get("period") }); i >= 0 {
		o.Period = periods[i]
	}
	few := api.PageInput{Limit: overviewRows}
	o.Activity = readIfAllowed(v, api.DeliveriesActivity, api.ActivityInput{Hours: o.Period.Hours})
	o.Usage = readIfAllowed(v, api.SessionsUsage, api.SessionsUsageInput{Hours: o.Period.Hours})
	o.Held = readIfAllowed(v, api.SessionsList, api.SessionsListInput{PageInput: few, Status: api.SessionHeld})
	o.Recent = readIfAllowed(v, api.SessionsList, api.SessionsListInput{Limit: 2 * overviewRows})
	o.Rules = readIfAllowed(v, api.RulesList, api.RuleListInput{Limit: 500})
	o.Sources = readIfAllowed(v, api.SourcesList, api.None{})

	if o.Recent != nil {
		if len(o.Recent.Items) == 0 && o.Rules != nil && o.Sources != nil {
			first := read(v, api.DeliveriesList, api.DeliveryListInput{Limit: 1})
			accepted := slices.ContainsFunc(o.Sources.Items, func(s api.Source) bool { return s.Accepted > 0 })
			o.Steps = &steps{HasRule: len(o.Rules.Items) > 0, HasDelivery: accepted || len(first.Items) > 0}
		}
		others := slices.DeleteFunc(o.Recent.Items, func(s api.Session) bool { return s.Status == api.SessionHeld })
		o.Recent.Items = others[:min(len(others), overviewRows)]
	}
	v.draw(&o)
	v.show(page{Template: "overview", Section: "overview", Title: "Overview", Data: o, Refresh: steadily})
}

func (v *visit) draw(o *overview) {
	since := o.Period.Name
	if o.Activity != nil {
		hours := o.Activity.Hours
		o.Charts = append(o.Charts,
			newChart("Deliveries", "", v.link("/deliveries", "since", since), o.Period, hours,
				func(h api.ActivityHour) (time.Time, int64) { return h.Start, h.Deliveries }),
			newChart("Matches", "good", v.link("/deliveries", "since", since, "outcome", api.OutcomeSession), o.Period, hours,
				func(h api.ActivityHour) (time.Time, int64) { return h.Start, h.Matches }),
			newChart("Rule failures", "bad", v.link("/deliveries", "since", since, "outcome", api.OutcomeFailed), o.Period, hours,
				func(h api.ActivityHour) (time.Time, int64) { return h.Start, h.Failures }))
	}
	if o.Usage != nil {
		hours := o.Usage.Hours
		o.Charts = append(o.Charts, newChart("Sessions", "busy", v.link("/sessions", "since", since), o.Period, hours,
			func(h api.SessionHour) (time.Time, int64) { return h.Start, h.Created }))
		o.Tokens = newChart("Tokens", "busy", "", o.Period, hours, func(h api.SessionHour) (time.Time, int64) { return h.Start, h.Tokens })
		for _, h := range hours {
			o.CostUSD += h.CostUSD
		}
	}
}

// isNews reports whether a source's latest refusal is worth a notice.
func isNews(source api.Source) bool {
	return len(source.Refusals) > 0 && time.Since(source.Refusals[0].LastAt) < refusalNews
}

// strain is the tone of a budget's meter.
func strain(b api.Budget) string {
	switch {
	case b.Used >= b.Limit:
		return "bad"
	case b.Used*5 >= b.Limit*4:
		return "warn"
	}
	return "busy"
}
