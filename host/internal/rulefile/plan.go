package rulefile

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// The actions of a [Change].
const (
	Add       = "add"
	Update    = "update"
	Remove    = "remove"
	Unchanged = "unchanged"
	// Unlisted is a rule that only the server has, and keeps.
	Unlisted = "unlisted"
)

// Change is what it takes to bring one rule in line with the file.
type Change struct {
	ID     string   `json:"id" table:"RULE"`
	Action string   `json:"action" table:""`
	Fields []string `json:"fields,omitempty" table:""`

	steps []step
}

type step func(context.Context, *api.Client) error

func call[I, O any](op api.Operation[I, O], in I) step {
	return func(ctx context.Context, client *api.Client) error {
		_, err := op.Call(ctx, client, in)
		return err
	}
}

// Apply makes the change. If it fails halfway, a new plan holds the rest.
func (c Change) Apply(ctx context.Context, client *api.Client) error {
	for _, step := range c.steps {
		if err := step(ctx, client); err != nil {
			return err
		}
	}
	return nil
}

// Plan compares the file's rules with the server's. With prune, it removes
// those that the file does not list, last.
func Plan(ctx context.Context, client *api.Client, rules []Rule, prune bool) (changes []Change, _ error) {
	live := map[string]api.Rule{}
	for in, more := (api.RuleListInput{}), true; more; {
		page, err := api.RulesList.Call(ctx, client, in)
		if err != nil {
			return nil, err
		}
		for _, rule := range page.Items {
			live[rule.ID] = rule
		}
		in.Cursor, more = page.Next, page.Next != ""
	}
	for _, rule := range rules {
		if current, exists := live[rule.ID]; exists {
			changes = append(changes, rule.update(current))
		} else {
			changes = append(changes, rule.add())
		}
		delete(live, rule.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(live)) {
		change := Change{ID: id, Action: Unlisted}
		if prune {
			change.Action, change.steps = Remove, []step{call(api.RulesRemove, api.RuleRef{ID: id})}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (r Rule) add() Change {
	return Change{ID: r.ID, Action: Add, steps: []step{call(api.RulesAdd, api.RuleAddInput{
		ID: r.ID, Module: r.Wasm, Kind: r.Kind, Events: r.Events, Config: r.Config.Or("{}"),
		Status: r.Status, Grants: r.Grants, Limits: r.Limits.api(),
	})}}
}

var statusOperations = map[string]api.Operation[api.RuleRef, api.Rule]{
	api.RuleEnabled: api.RulesEnable, api.RuleShadow: api.RulesShadow, api.RuleDisabled: api.RulesDisable,
}

// update orders its steps for deliveries that arrive in between: a rule stops
// before it changes and starts after, and neither version lacks its grants.
func (r Rule) update(live api.Rule) Change {
	ref := api.RuleRef{ID: r.ID}
	change := Change{ID: r.ID, Action: Update}
	differs := func(field string, same bool) bool {
		if !same {
			change.Fields = append(change.Fields, field)
		}
		return !same
	}
	then := func(needed bool, next step) {
		if needed {
			change.steps = append(change.steps, next)
		}
	}

	version := api.RuleUpdateInput{RuleRef: ref, Kind: r.Kind, Events: r.Events, AllEvents: len(r.Events) == 0, Config: r.Config.Or("{}")}
	if differs("module", sandbox.Digest(r.Wasm) == live.Digest) {
		version.Module = r.Wasm
	}
	differs("kind", r.Kind == live.Kind)
	differs("events", sameSet(r.Events, live.Events))
	differs("config", reflect.DeepEqual(dryrun.Flatten(version.Config), dryrun.Flatten(live.Config)))
	newVersion := len(change.Fields) > 0
	newGrants := differs("grants", sameGrants(r.Grants, live.Grants))
	newLimits := differs("limits", r.Limits.api() == live.Limits)
	newStatus := differs("status", r.Status == live.Status)

	setStatus := call(statusOperations[r.Status], ref)
	stops := r.Status == api.RuleDisabled || live.Status == api.RuleEnabled
	then(newStatus && stops, setStatus)
	then(newLimits, call(api.RulesLimit, api.RuleLimitInput{
		RuleRef: ref, Approval: &r.Limits.Approval, PerHour: &r.Limits.PerHour, Timeout: &r.Limits.Timeout, MemoryMiB: &r.Limits.MemoryMiB,
	}))
	then(newGrants && newVersion && !sameGrants(r.Grants, api.Grants{}), call(api.RulesGrant, api.RuleGrantInput{RuleRef: ref, Grants: r.Grants}))
	then(newVersion, call(api.RulesUpdate, version))
	then(newGrants, call(api.RulesGrant, api.RuleGrantInput{RuleRef: ref, Grants: r.Grants, Replace: true}))
	then(newStatus && !stops, setStatus)
	if change.Fields == nil {
		change.Action = Unchanged
	}
	return change
}

func sameSet(a, b []string) bool {
	normal := func(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
	return slices.Equal(normal(a), normal(b))
}

func sameGrants(a, b api.Grants) bool {
	for field, list := range reflect.ValueOf(a).Fields() {
		if !sameSet(list.Interface().([]string), reflect.ValueOf(b).FieldByIndex(field.Index).Interface().([]string)) {
			return false
		}
	}
	return true
}
