//go:build tools

package conformance_test

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/project"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/sdk"
)

func TestOtherSDKsConform(t *testing.T) {
	for language, path := range map[string]string{
		"rust": "rust/examples/conformance.rs", "ts": "js/examples/conformance.ts", "c": "c/examples/conformance.c",
	} {
		t.Run(language, func(t *testing.T) {
			source, err := fs.ReadFile(sdk.Sources, path)
			require.NoError(t, err)
			assert.Empty(t, failures(t, load(t, hosttest.ProjectRule(t, language, string(source)))))
		})
	}
}

// githubExamples returns every payload of @octokit/webhooks-examples.
func githubExamples(t testing.TB) (all []*document.Document) {
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	require.NoError(t, json.Unmarshal(read(t, hosttest.Tool(t, "@octokit/webhooks-examples/api.github.com/index.json")), &events))
	for _, event := range events {
		for _, example := range event.Examples {
			all = append(all, delivery(t, event.Name, string(example)))
		}
	}
	return all
}

// awkwardPullRequests are edits of the sample that real payloads do not cover.
func awkwardPullRequests(t testing.TB) (all []*document.Document) {
	sample := string(read(t, hosttest.Path("rules-examples/review/pull_request.json")))
	for _, edit := range [][2]string{
		{`Retry failed`, `\"\\\/\n\u0000\u003c\u2028 😀 \ud83d {{name}} %s ` + strings.Repeat("long ", 20000)},
		{`"number": 42`, `"number": 9007199254740993`},
		{`"number": 42`, `"number": "42"`},
		{`"draft": false`, `"draft": true`},
		{`"opened"`, `"synchronize"`},
		{`"type": "User"`, `"type": "Bot"`},
		{`"repo": {"id": 2001, "full_name": "acme/api", "fork": false}`, `"repo": null`},
		{`"user": {`, `"user": null, "former": {`},
		{`"pull_request": {`, `"pull_request": [], "former": {`},
	} {
		require.Contains(t, sample, edit[0])
		all = append(all, delivery(t, "pull_request", strings.ReplaceAll(sample, edit[0], edit[1])))
	}
	return all
}

func TestStockRulesAgree(t *testing.T) {
	modules := map[string]*sandbox.Module{}
	for _, name := range project.LanguageNames() {
		modules[name] = load(t, hosttest.ProjectRule(t, name, ""))
	}
	deliveries := append(githubExamples(t), awkwardPullRequests(t)...)
	for config, outcome := range map[string]api.OutcomeStatus{
		`{"source": "primary-github", "repository": "Codertocat/Hello-World", "workspacePath": "/w", "agentPreset": "a", "permissionPreset": "p"}`: api.OutcomeSession,

		`{"repository": "Codertocat/Hello-World", "checkout": true, "reply": "review", "debounce": "30s"}`: api.OutcomeSession,
		`{"repository": "acme/api", "workspacePath": "/w", "reply": "comment"}`:                            api.OutcomeSession,
		`{"repository": "acme/api", "workspacePath": "/w", "forks": true}`:                                 api.OutcomeSession,
		`{"repository": "acme/api", "source": "another"}`:                                                  api.OutcomeNoMatch,
		`{"repository": "acme/api"}`:                                                                       api.OutcomeRefused,
		`{}`:                                                                                               api.OutcomeFailed,
	} {
		decide := func(name string, d *document.Document) api.DryRun {
			run, err := (&dryrun.Rule{Module: modules[name], Call: sandbox.Call{Config: parse(t, config)}}).Decide(t.Context(), d)
			require.NoError(t, err)
			return run
		}
		seen := map[api.OutcomeStatus]int{}
		for i, d := range deliveries {
			want := decide("go", d)
			seen[want.Status]++
			for name := range modules {
				got := decide(name, d)
				require.Equal(t, want.Status, got.Status, "%s, delivery %d, %s: %s", name, i, config, got.Reason)
				require.Contains(t, got.Reason, want.Reason, "%s, delivery %d, %s", name, i, config)
				require.Equal(t, dryrun.Flatten(want.Answer), dryrun.Flatten(got.Answer), "%s, delivery %d, %s", name, i, config)
			}
		}
		assert.Positive(t, seen[outcome], config)
	}

	// The host reuses a null answer only if the call was pure and read repeating values.
	closed := delivery(t, "pull_request", `{"action": "closed", "number": 1}`)
	for name, module := range modules {
		var trace sandbox.Trace
		result, err := module.Run(t.Context(), sandbox.Call{Document: closed, Trace: &trace})
		require.NoError(t, err)
		assert.True(t, result.Pure, name)
		for _, read := range trace.Reads {
			assert.Contains(t, []string{"/event/name", "/event/payload/action"}, read.Pointer, name)
		}
	}
}
