package console

import (
	"reflect"
	"slices"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
)

const recentDeliveries = 10

func rulesPage(v *visit) {
	v.show(page{Template: "rules", Section: "rules", Title: "Rules", Refresh: slowly, Data: readQuery(v, api.RulesList)})
}

func uploadPage(v *visit) {
	// The form suggests the kind that the host's first source sends.
	var rule api.Rule
	if sources := readIfAllowed(v, api.SourcesList, api.None{}); sources != nil && len(sources.Items) > 0 {
		rule.Kind = sources.Items[0].Kind
	}
	v.show(page{Template: "upload", Section: "rules", Title: "Add a rule", Data: ruleDetail{Rule: rule, Kinds: v.Kinds}})
}

// ruleDetail holds a rule and what the open tab adds.
type ruleDetail struct {
	api.Rule
	Tab string

	Times      []timeBucket
	Deliveries *api.Page[api.Delivery]
	Versions   []api.RuleVersion
	Granted    []grantKind
	Logs       []api.RuleLog
	Kinds      []string
}

func rulePage(v *visit) {
	ref := api.RuleRef{ID: v.id()}
	d := ruleDetail{Rule: read(v, api.RulesGet, ref), Tab: v.r.PathValue("tab")}
	var refresh time.Duration
	switch d.Tab {
	case "":
		refresh, d.Times = slowly, timeBuckets(d.Stats)
		d.Deliveries = readIfAllowed(v, api.DeliveriesList, api.DeliveryListInput{
			Limit: recentDeliveries, Rule: ref.ID,
		})
	case "versions":
		d.Versions = read(v, api.RulesVersions, ref).Items
	case "grants":
		d.Granted = grantKinds(d.Grants)
	case "logs":
		refresh, d.Logs = steadily, read(v, api.RulesLogs, ref).Items
		slices.Reverse(d.Logs)
	case "update":
		d.Kinds = v.Kinds
	default:
		missingPage(v)
		return
	}
	v.show(page{Template: "rule", Section: "rules", Title: d.ID, Refresh: refresh, Data: d})
}

// timeBucket counts the calls that took longer than those of the bucket before.
type timeBucket struct {
	Label string
	Calls int64
}

func timeBuckets(stats *api.RuleStats) (buckets []timeBucket) {
	if stats == nil || stats.Calls == 0 {
		return nil
	}
	var last api.CallTime
	for _, within := range stats.Times {
		buckets = append(buckets, timeBucket{"≤ " + duration(time.Duration(within.Within)), within.Calls - last.Calls})
		last = within
	}
	return append(buckets, timeBucket{"> " + duration(time.Duration(last.Within)), stats.Calls - last.Calls})
}

// grantKind is one field of [api.Grants].
type grantKind struct {
	Field, Doc string
	Values     []string
}

func grantKinds(grants api.Grants) (kinds []grantKind) {
	for _, field := range schema.Fields(reflect.TypeOf(grants)) {
		values, _ := reflect.TypeAssert[[]string](field.In(reflect.ValueOf(grants)))
		kinds = append(kinds, grantKind{field.Name, field.Tag.Get("doc"), values})
	}
	return kinds
}
