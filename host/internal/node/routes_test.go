package node

import (
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/admin"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/rest"
)

// openToAll lists the only paths that answer without a token.
var openToAll = []string{
	"/health", "/ready", "/openapi.json", "/", "/.well-known/agent-card.json", "/.well-known/agent.json", "/.well-known/oasf-record.json",
}

func TestEveryRouteRefusesABadToken(t *testing.T) {
	c, err := config.Load("", map[string]string{"data": t.TempDir()})
	require.NoError(t, err)
	n, err := Open(t.Context(), c, hclog.NewNullLogger(), new(redact.Secrets))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, n.Close()) })
	serve := func(plan []rest.Route) string {
		listener := httptest.NewServer(rest.Serve(n.pipeline, "", plan))
		t.Cleanup(listener.Close)
		return listener.URL
	}
	plans := [][]rest.Route{admin.Plan(n.adminOptions()), n.entrypoints.Plan()}
	operator := &api.Client{URL: serve(plans[0]), Token: n.AdminToken}

	expired, err := api.TokensCreate.Call(t.Context(), operator, api.TokenCreateInput{Name: "expired", Scopes: api.Scopes, ExpiresIn: new(api.Duration(1))})
	require.NoError(t, err)
	revoked := apitest.Issue(t, operator, "revoked", api.ScopeAdmin)
	_, err = api.TokensRevoke.Call(t.Context(), operator, api.TokenRef{ID: "revoked"})
	require.NoError(t, err)
	// lacking holds, for a scope, a token with every other.
	lacking := map[api.Scope]string{}

	var implemented []*api.Contract
	for _, plan := range plans {
		base := serve(plan)
		for _, route := range plan {
			target := regexp.MustCompile(`{[^}]*}`).ReplaceAllString(route.Path, "some")
			status := func(token string) int {
				return apitest.Request(t, &api.Client{URL: base, Token: token}, route.Method, target, "").Status
			}
			if route.Contract != nil {
				implemented = append(implemented, route.Contract)
			}
			if strings.HasPrefix(route.Path, "/console") { // It takes a cookie, and has its own tests.
				assert.NotEqual(t, 200, status(""), "%s %s", route.Method, route.Path)
				continue
			}
			if route.Public {
				assert.Contains(t, openToAll, route.Path)
				continue
			}
			for _, token := range []string{"", "unknown", expired.Secret, revoked.Token} {
				assert.Equal(t, 401, status(token), "%s %s", route.Method, route.Path)
			}
			if route.Scope == "" {
				// These only show a caller its own rights, or check each call they carry.
				assert.Contains(t, []string{"/v1/whoami", "/v1/sign-in-links", "/mcp"}, route.Path)
				continue
			}
			if lacking[route.Scope] == "" {
				others := slices.DeleteFunc(append(slices.Clone(api.Scopes), api.InvokeScope("another")), func(scope api.Scope) bool {
					return api.Caller{Scopes: []api.Scope{scope}}.Can(route.Scope)
				})
				lacking[route.Scope] = apitest.Issue(t, operator, regexp.MustCompile(`\W`).ReplaceAllString(string(route.Scope), "-"), others...).Token
			}
			assert.Equal(t, 403, status(lacking[route.Scope]), "%s %s", route.Method, route.Path)
		}
	}
	for _, contract := range api.Contracts() {
		assert.True(t, slices.Contains(implemented, contract), "%s has no handler", contract.Name)
	}
}
