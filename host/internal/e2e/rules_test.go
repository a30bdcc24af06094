package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

var reviewRule = api.RuleRef{ID: "review"}

// summaryOf sends a pull request and returns what came of it.
func summaryOf(t *testing.T, h *hosttest.Host, deliveryID string) string {
	h.Send("pull_request", deliveryID, hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	return hosttest.Call(h, api.DeliveriesGet, api.DeliveryRef{ID: deliveryID}).Summary
}

func TestRuleVersionsAndStatuses(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil, "--event", "pull_request", "--permission", "workspace-write")
	first := hosttest.Call(h, api.RulesGet, reviewRule)

	h.CLI("rules", "update", "review", hosttest.GoRule(t, "rules-examples/review"))
	require.Len(t, hosttest.Call(h, api.RulesVersions, reviewRule).Items, 1, "an update that changes nothing made a version")
	h.CLI("rules", "update", "review", "--config", `{"repository": "acme/other"}`)
	h.Stop()
	h.Restart()
	second := hosttest.Call(h, api.RulesGet, reviewRule)
	require.Equal(t, []any{2, first.Digest, first.Events, first.Grants, "admin"}, []any{second.Version, second.Digest, second.Events, second.Grants, second.Author})
	require.Equal(t, "no-match", summaryOf(t, h, "on version 2"))

	h.CLI("rules", "rollback", "review")
	require.Contains(t, h.CLIError("rules", "rollback", "review"), "first version")
	require.Equal(t, "session", summaryOf(t, h, "rolled back"))
	h.CLI("rules", "shadow", "review")
	require.Equal(t, "shadow", summaryOf(t, h, "shadow"))
	h.CLI("rules", "disable", "review")
	require.Equal(t, "no-match", summaryOf(t, h, "disabled"))
	require.Len(t, hosttest.Call(h, api.RulesList, api.RuleListInput{Status: api.RuleDisabled}).Items, 1)
	h.CLI("rules", "enable", "review")
	require.Equal(t, "session", summaryOf(t, h, "enabled"))

	h.CLI("rules", "update", "review", "--all-events")
	require.Equal(t, 3, hosttest.Call(h, api.RulesGet, reviewRule).Version)
	h.CLI("rules", "remove", "review", "--yes")
	require.Equal(t, "no-match", summaryOf(t, h, "removed"))
	require.Len(t, h.Sessions(), 2)
}

func TestBadUploadsNameTheCauseAndChangeNothing(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	before, module := hosttest.Call(h, api.RulesList, api.RuleListInput{}), hosttest.GoRule(t, "rules-examples/review")
	add := func(flags ...string) []string {
		return append([]string{"rules", "add", "other", module, "--kind", "github"}, flags...)
	}
	for want, args := range map[string][]string{
		"already registered":             {"rules", "add", "review", module, "--kind", "github"},
		`unknown kind "githbu"`:          {"rules", "add", "other", module, "--kind", "githbu"},
		"id":                             {"rules", "add", "a/b", module, "--kind", "github"},
		"text":                           {"rules", "update", "review", samplePullRequest},
		`no rule "missing"`:              {"rules", "update", "missing", module},
		"config must be a JSON object":   add("--config", "[]"),
		"is not the name of one event":   add("--event", "push,ping"),
		`unknown agent preset "claude"`:  add("--agent", "claude"),
		"must be one of read-only":       add("--permission", "rw"),
		"not the absolute path of a dir": add("--workspace", "/no/such/folder"),
		"memoryMiB must be at most 512":  {"rules", "limit", "review", "--memory-mib", "513"},
		"no such grant":                  {"rules", "revoke", "review", "--model", "large"},
		"no version 9":                   {"rules", "rollback", "review", "--to", "9"},
	} {
		require.Contains(t, h.CLIError(args...), want)
	}
	require.Equal(t, before, hosttest.Call(h, api.RulesList, api.RuleListInput{}))
}

func TestUploadingCannotBorrowOrWidenGrants(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", map[string]any{"permissionPreset": "workspace-write"})
	token := hosttest.Call(h, api.TokensCreate, api.TokenCreateInput{Name: "ci", Scopes: []api.Scope{api.ScopeRulesWrite}})
	uploader, ctx := &api.Client{URL: h.Client.URL, Token: token.Secret}, t.Context()
	update := func(events ...string) error {
		_, err := api.RulesUpdate.Call(ctx, uploader, api.RuleUpdateInput{RuleRef: reviewRule, Events: events})
		return err
	}
	require.NoError(t, update("pull_request"))
	require.Equal(t, "refused", summaryOf(t, h, "before"))
	wide := api.Grants{Permissions: []string{"workspace-write"}}
	_, err := api.RulesAdd.Call(ctx, uploader, api.RuleAddInput{ID: "new", Kind: "github", Module: []byte("x"), Grants: wide})
	require.ErrorIs(t, err, api.ErrForbidden)

	h.CLI("rules", "grant", "review", "--permission", "workspace-write")
	require.Equal(t, "session", summaryOf(t, h, "granted"))
	require.ErrorIs(t, update("push"), api.ErrForbidden)
	_, err = api.RulesRollback.Call(ctx, uploader, api.RuleRollbackInput{RuleRef: reviewRule})
	require.ErrorIs(t, err, api.ErrForbidden)
	_, err = api.RulesDisable.Call(ctx, uploader, reviewRule)
	require.NoError(t, err)
	_, err = api.RulesEnable.Call(ctx, uploader, reviewRule)
	require.ErrorIs(t, err, api.ErrForbidden)

	h.CLI("rules", "enable", "review")
	h.CLI("rules", "revoke", "review", "--permission", "workspace-write")
	require.Equal(t, "refused", summaryOf(t, h, "revoked"))
}

func TestRuleUpdatedUnderLoadLosesNoDelivery(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	acknowledged := streamUntilRefused(t, h, "d-", func() {
		for i := range 10 {
			config := fmt.Appendf(nil, `{"repository":"acme/api","workspacePath":%q,"revision":%d}`, h.Workspace, i)
			hosttest.Call(h, api.RulesUpdate, api.RuleUpdateInput{RuleRef: reviewRule, Config: config})
		}
		h.Stop()
	})
	h.Restart()
	h.AwaitSettled()
	counts := sessionsByDelivery(h)
	for _, id := range acknowledged {
		require.Equal(t, 1, counts[id], id)
	}
	duplicates := api.DeliveryListInput{Outcome: api.OutcomeDuplicate}
	require.Empty(t, hosttest.Call(h, api.DeliveriesList, duplicates).Items)
}
