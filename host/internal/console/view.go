package console

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
)

var contracts = sync.OnceValue(func() map[string]*api.Contract {
	byName := map[string]*api.Contract{}
	for _, op := range api.Contracts() {
		byName[op.Name] = op
	}
	return byName
})

// view is what a template is given.
type view struct {
	Data   any
	Caller api.Caller
	// Query is the page's own, without blank values.
	Query url.Values
}

func (v *visit) view(data any) view {
	query := v.r.URL.Query()
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return view{Data: data, Caller: v.caller, Query: query}
}

// With passes other data to a nested template.
func (v view) With(data any) view {
	v.Data = data
	return v
}

// Can reports whether to offer an operation. The pipeline has the last word.
func (v view) Can(operation string) (bool, error) {
	op := contracts()[operation]
	if op == nil {
		return false, fmt.Errorf("there is no operation %q", operation)
	}
	return v.Caller.Can(op.Scope), nil
}

// Here is the page's query with one value changed, back at the first page of a
// list unless that value is the cursor.
func (v view) Here(name string, value any) string {
	query := maps.Clone(v.Query)
	query.Del("cursor")
	if query.Del(name); fmt.Sprint(value) != "" {
		query.Set(name, fmt.Sprint(value))
	}
	return "?" + query.Encode()
}

// Filter is the part of the query that selects what an operation lists. An
// action on the whole list gets nothing else, so a link cannot add an option.
func (v view) Filter(operation string) url.Values {
	filter := url.Values{}
	for _, field := range schema.Fields(contracts()[operation].Input) {
		if v.Query.Has(field.Name) && field.Name != "cursor" && field.Name != "limit" {
			filter.Set(field.Name, v.Query.Get(field.Name))
		}
	}
	return filter
}

// choice is an option of a filter.
type choice struct {
	Value, Label string
	Chosen       bool
}

// Choices lists the values that an operation allows for a field of its input.
func (v view) Choices(operation, name string) (choices []choice) {
	for _, field := range schema.Fields(contracts()[operation].Input) {
		if field.Name != name || field.Tag.Get("enum") == "" {
			continue
		}
		for value := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
			choices = append(choices, choice{value, label(value), value == v.Query.Get(name)})
		}
	}
	return choices
}

// Ages lists the values of the filter since.
func (v view) Ages() []choice {
	ages := []choice{{Value: "1h", Label: "Last hour"}, {Value: "24h", Label: "Last 24 hours"}, {Value: "7d", Label: "Last 7 days"}, {Value: "30d", Label: "Last 30 days"}}
	since := v.Query.Get("since")
	if i := slices.IndexFunc(ages, func(age choice) bool { return age.Value == since }); i >= 0 {
		ages[i].Chosen = true
	} else if since != "" {
		ages = append(ages, choice{since, "Since " + since, true})
	}
	return ages
}
