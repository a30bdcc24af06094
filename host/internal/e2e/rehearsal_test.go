package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

const obedientRule = "sdk/go/examples/conformance"

func printedAs[T any](t *testing.T, printed string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(printed), &value), printed)
	return value
}

func TestExplainCoversEveryWayToGetNoSession(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	obey := func(id, config string, flags ...string) {
		h.CLI(append([]string{"rules", "add", id, hosttest.GoRule(t, obedientRule), "--kind", "github", "--config", config}, flags...)...)
	}
	h.AddReview("fires", nil)
	h.AddReview("declines", map[string]any{"repository": "acme/web"})
	h.AddReview("filtered", nil, "--event", "push")
	h.AddReview("refused", map[string]any{"permissionPreset": "workspace-write"})
	h.AddReview("shadow", nil, "--status", "shadow")
	h.AddReview("disabled", nil, "--status", "disabled")
	h.AddReview("readded", nil)
	h.CLI("rules", "add", "gitlab", hosttest.GoRule(t, obedientRule), "--kind", "gitlab")
	obey("fails", `{"do": "fail", "argument": "no way\n\u001b[2J  Stored: session"}`)
	obey("calls", `{"do": "call", "argument": "state.get"}`, "--capability", "state")
	obey("ungranted", `{"do": "call", "argument": "state.get"}`)
	h.Send("pull_request", "d-1", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	h.AddReview("late", nil)
	h.CLI("rules", "update", "declines", "--config", `{"repository": "acme/api"}`)
	h.CLI("rules", "grant", "refused", "--permission", "workspace-write")
	h.CLI("rules", "remove", "readded", "--yes")
	h.AddReview("readded", nil)
	sessions := len(h.Sessions())

	got := map[string]api.RuleExplanation{}
	for _, rule := range printedAs[api.Explanation](t, h.CLI("deliveries", "explain", "d-1", "--json")).Rules {
		got[rule.RuleID] = rule
	}
	for id, want := range map[string]struct {
		why, note string
		rerun     api.OutcomeStatus
	}{
		"fires":    {why: "made the session webhook-", rerun: api.OutcomeSession},
		"declines": {why: `the last field it read was /event/payload/repository/full_name = "acme/api"`, rerun: api.OutcomeNoMatch},
		"filtered": {why: "takes only push", note: "leaves out pull_request"},
		"refused":  {why: "is not granted permission", note: "differs from what is stored", rerun: api.OutcomeSession},
		"shadow":   {why: "shadow mode", rerun: api.OutcomeSession},
		"disabled": {why: "was disabled", rerun: api.OutcomeSession},
		"late":     {why: "added after", rerun: api.OutcomeSession},
		"readded":  {why: "made the session", note: "no longer stored"},
		"fails":    {why: "the rule failed: no way", rerun: api.OutcomeFailed},
	} {
		assert.Contains(t, got[id].Why, want.why, id)
		assert.Contains(t, got[id].Note, want.note, id)
		assert.Equal(t, want.note == "", got[id].Note == "", id)
		if assert.Equal(t, want.rerun != "", got[id].Rerun != nil, id) && want.rerun != "" {
			assert.Equal(t, want.rerun, got[id].Rerun.Status, id)
		}
	}
	assert.Contains(t, got["declines"].Rerun.Reads, api.FieldRead{Pointer: "/config/repository", Value: `"acme/web"`}, "the stored version reruns")
	assert.True(t, got["calls"].Rerun.Inexact)
	assert.False(t, got["ungranted"].Rerun.Inexact)
	assert.NotContains(t, got, "gitlab")
	assert.Contains(t, h.CLI("deliveries", "explain", "d-1", "--rule", "gitlab"), "handles gitlab deliveries")
	assert.NotRegexp(t, "\x1b|(?m)^  Stored: session", h.CLI("deliveries", "explain", "d-1", "--rule", "fails"))
	assert.Contains(t, h.CLIError("deliveries", "explain", "d-1", "--rule", "nobody"), `no rule "nobody"`)
	assert.Len(t, h.Sessions(), sessions)

	t.Run("an exported case passes", func(t *testing.T) {
		for id, rule := range map[string]string{"fires": "rules-examples/review", "declines": "rules-examples/review", "fails": obedientRule} {
			require.NoError(t, os.Mkdir(filepath.Join(h.Dir, id), 0o700))
			h.CLI("deliveries", "export", "d-1", "--rule", id, "--to", id)
			assert.Contains(t, h.CLI("rules", "test", hosttest.GoRule(t, rule), id+"/delivery-1.test.yaml"), "1 passed, 0 failed")
		}
		assert.Contains(t, h.CLIError("deliveries", "export", "d-1", "--rule", "fires", "--to", "fires"), "exists")
		assert.Contains(t, h.CLIError("deliveries", "export", "d-1", "--rule", "filtered"), "leaves out pull_request")
	})
}

func TestBacktestCountsEachKindOfChange(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil, "--event", "pull_request")
	const own, forks = 70, 3
	for i := range own + forks {
		payload := hosttest.PullRequest(t, i)
		if i >= own {
			payload = bytes.Replace(payload, []byte(`"repo":{"fork":false,"full_name":"acme/api"`), []byte(`"repo":{"full_name":"x/api"`), 2)
		}
		h.Send("pull_request", fmt.Sprint("d-", i), payload)
	}
	h.Send("pull_request", "malformed", []byte(`{"action": "opened", "repository": {"full_name": "acme/api"}}`))
	h.Send("push", "push", []byte(`{}`))
	h.CLI("deliveries", "replay", "1")
	h.AwaitSettled()
	before := h.CLI("rules", "versions", "review", "--json") + h.CLI("deliveries", "list", "--json")

	type counts struct{ gained, lost, changed, broken, mended int64 }
	backtest := func(args ...string) (counts, api.Backtest) {
		b := printedAs[api.Backtest](t, h.CLI(append([]string{"rules", "backtest", "--json"}, args...)...))
		return counts{b.Gained, b.Lost, b.Changed, b.Broken, b.Mended}, b
	}
	config := func(more string) string {
		return fmt.Sprintf(`{"repository": "acme/api", "workspacePath": %q, %s}`, h.Workspace, more)
	}
	module := hosttest.GoRule(t, "rules-examples/review")

	got, same := backtest("review", module, "--since", "7d")
	assert.Zero(t, got)
	assert.EqualValues(t, own+forks+2, same.Deliveries)
	assert.Equal(t, []int64{own + forks + 1, own, 1}, []int64{same.Live.Calls, same.Live.Sessions, same.Live.Failed})
	assert.Positive(t, same.Candidate.MeanTime)

	got, report := backtest("review", "--config", config(`"forks": true, "debounce": "1s"`))
	assert.Equal(t, counts{gained: forks, changed: own}, got)
	require.Len(t, report.Examples, forks+10)
	assert.Equal(t, api.Difference{Change: "changed", ID: "10", Event: "pull_request", Detail: `"Review acme/api#9" differs in /concurrency/debounce`}, report.Examples[forks+9])

	got, _ = backtest("review", "--config", config(`"permissionPreset": "workspace-write"`))
	assert.Equal(t, counts{lost: own, broken: own}, got, "the candidate has the live rule's grants")
	got, _ = backtest("review", "--event", "push")
	assert.Equal(t, counts{lost: own, mended: 1}, got)
	got, _ = backtest("new", module, "--kind", "github", "--config", config(`"forks": false`))
	assert.Equal(t, counts{gained: own, broken: 1}, got)
	_, report = backtest("review", "--until", "2020-01-01")
	assert.Zero(t, report.Deliveries)

	assert.Contains(t, h.CLIError("rules", "backtest", "new", module), "give its file and --kind")
	assert.Contains(t, h.CLIError("rules", "backtest", "review", "hookcell.yaml"), "the module cannot be a rule")
	assert.Contains(t, h.CLIError("rules", "backtest", "review", "--config", "[]"), "must be a JSON object")
	assert.Equal(t, before, h.CLI("rules", "versions", "review", "--json")+h.CLI("deliveries", "list", "--json"))
	assert.Len(t, h.Sessions(), own)
}

func TestApplyMakesTheServerMatchTheFile(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("other", nil)
	apply := func(entry string, flags ...string) []string {
		h.WriteFile("rules.yaml", fmt.Sprintf("rules: [{id: review, module: %s, kind: github, %s}]", hosttest.GoRule(t, "rules-examples/review"), entry))
		return append([]string{"rules", "apply"}, flags...)
	}
	live := func() api.Rule { return hosttest.Call(h, api.RulesGet, api.RuleRef{ID: "review"}) }
	full := `events: [push, issues], config: {id: 9007199254740993, a: <é>}, status: shadow, limits: {timeout: 1s, approval: true},
  grants: {permissions: [workspace-write], workspaces: [` + h.Workspace + `/]}`

	assert.Regexp(t, `review +add`, h.CLI(apply(full, "--dry-run")...))
	assert.Len(t, hosttest.Call(h, api.RulesList, api.RuleListInput{}).Items, 1)
	assert.Regexp(t, `(?s)review +add.*other +unlisted`, h.CLI(apply(full)...))
	assert.Equal(t, `{"id":9007199254740993,"a":"<é>"}`, string(live().Config))
	assert.Regexp(t, `review +unchanged`, h.CLI(apply(full)...))

	assert.Regexp(t, `review +update +events, config, grants, limits, status`, h.CLI(apply("")...))
	bare := live()
	assert.Equal(t, []any{api.RuleEnabled, 2, "{}", api.RuleLimits{}}, []any{bare.Status, bare.Version, string(bare.Config), bare.Limits})
	assert.Empty(t, append(bare.Events, append(bare.Grants.Permissions, bare.Grants.Workspaces...)...))
	h.CLI(apply(full)...)
	assert.Regexp(t, `review +unchanged`, h.CLI(apply(full)...))

	for entry, want := range map[string]string{
		"evnets: [push]": "evnets", "limits: {perhour: 1}": "perhour", "grants: {agent: [a]}": "agent", "status: off": "status must be",
		"config: 1": "config must be an object", "}, {id: review, module: a, kind: b": "used twice", "}, {id: b, module: gone.wasm, kind: github": "gone.wasm",
	} {
		assert.Contains(t, h.CLIError(apply(entry)...), want)
	}
	assert.Contains(t, h.CLIError(apply("", "--prune")...), "--yes")
	h.WriteFile("rules.yaml", "")
	assert.Contains(t, h.CLIError("rules", "apply", "--prune", "--yes"), "lists no rules")
	assert.Equal(t, 3, live().Version, "no refused file changed anything")
	assert.Regexp(t, `other +remove`, h.CLI(apply(full, "--prune", "--yes")...))
	assert.Len(t, hosttest.Call(h, api.RulesList, api.RuleListInput{}).Items, 1)
}

func TestTryingARuleOnAPayloadFile(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	try := func(payload, config string) []string {
		return []string{
			"rules", "test", hosttest.GoRule(t, "rules-examples/review"), h.WriteFile("PAYLOAD.JSON", payload),
			"--event", "pull_request", "--config", "@" + h.WriteFile("config.json", config),
		}
	}
	assert.Contains(t, h.CLI(try("\ufeff{\"action\": \"opened\u200b\"}\r\n", "\ufeff{}\r\n")...), `/event/payload/action = "opened\u200b"`)
	assert.Contains(t, h.CLIError(try(`{"a": 1,}`, "{}")...), "PAYLOAD.JSON: the payload is not valid JSON at byte 8")
	assert.Contains(t, h.CLIError(try("{}", "")...), "--config: not valid JSON")
	assert.Contains(t, h.CLIError(try("{}", " []")...), "--config must be a JSON object")
}
