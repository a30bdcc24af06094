package access_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

func as(t *testing.T, tokens *access.Tokens, secret string) context.Context {
	caller, err := tokens.Authenticate(t.Context(), access.FromSecret(secret))
	require.NoError(t, err)
	return operation.WithCaller(t.Context(), caller)
}

func TestLifeOfAToken(t *testing.T) {
	db := storetest.Open(t)
	tokens, err := access.New(t.Context(), db, "first")
	require.NoError(t, err)
	admin := as(t, tokens, "first")
	in := api.TokenCreateInput{Name: "ci", Scopes: []api.Scope{api.ScopeRulesWrite, api.ScopeRulesRead, api.ScopeRulesRead}}
	issued, err := tokens.Create(admin, in)
	require.NoError(t, err)
	assert.Equal(t, []api.Scope{api.ScopeRulesRead, api.ScopeRulesWrite}, issued.Scopes)
	assert.Equal(t, 90*24*time.Hour, issued.ExpiresAt.Sub(issued.CreatedAt))
	_, err = tokens.Create(admin, in)
	assert.ErrorIs(t, err, api.ErrConflict)
	_, err = access.New(t.Context(), db, issued.Secret)
	assert.ErrorContains(t, err, "would gain every scope")

	assert.Equal(t, "ci", operation.Caller(as(t, tokens, issued.Secret)).Name)
	require.NoError(t, tokens.SaveUses(t.Context()))
	revoked, err := tokens.Revoke(admin, api.TokenRef{ID: "ci"})
	require.NoError(t, err)
	assert.False(t, revoked.LastUsedAt.IsZero())
	_, err = tokens.Authenticate(t.Context(), access.FromSecret(issued.Secret))
	assert.ErrorIs(t, err, api.ErrUnauthenticated)

	successor, err := tokens.Create(admin, in)
	require.NoError(t, err, "the name is free again")
	for status, want := range map[string][]api.Token{api.TokenActive: {successor.Token}, api.TokenRevoked: {revoked}, api.TokenExpired: {}} {
		page, err := tokens.List(admin, api.TokenListInput{Status: status})
		require.NoError(t, err)
		assert.Equal(t, want, page.Items, status)
	}

	restarted, err := access.New(t.Context(), db, "second")
	require.NoError(t, err)
	_, err = restarted.Authenticate(t.Context(), access.FromSecret("first"))
	assert.ErrorIs(t, err, api.ErrUnauthenticated, "a replaced admin token stops working")
}

func TestTokenCannotExceedItsCreator(t *testing.T) {
	tokens, err := access.New(t.Context(), storetest.Open(t), "first")
	require.NoError(t, err)
	hour, day := api.Duration(time.Hour), api.Duration(24*time.Hour)
	read := []api.Scope{api.ScopeRulesRead}
	parent, err := tokens.Create(as(t, tokens, "first"), api.TokenCreateInput{Name: "parent", Scopes: append(read, api.ScopeTokensManage), ExpiresIn: &hour})
	require.NoError(t, err)
	ctx := as(t, tokens, parent.Secret)
	for _, c := range []struct {
		in   api.TokenCreateInput
		want error
	}{
		{api.TokenCreateInput{Scopes: []api.Scope{api.ScopeAdmin}}, api.ErrForbidden},
		{api.TokenCreateInput{Scopes: []api.Scope{api.InvokeScope("a")}}, api.ErrForbidden},
		{api.TokenCreateInput{Scopes: read, ExpiresIn: &day}, api.ErrForbidden},
		{api.TokenCreateInput{Scopes: read, NeverExpires: true}, api.ErrForbidden},
		{api.TokenCreateInput{Scopes: read, ExpiresIn: new(api.Duration(0))}, api.ErrInvalid},
		{api.TokenCreateInput{Scopes: []api.Scope{"rules:raed"}}, api.ErrInvalid},
		{api.TokenCreateInput{Scopes: []api.Scope{"invoke:a admin b"}}, api.ErrInvalid},
		{api.TokenCreateInput{Scopes: []api.Scope{api.ScopeInvokeAny}}, api.ErrInvalid},
	} {
		_, err := tokens.Create(ctx, c.in)
		assert.ErrorIs(t, err, c.want, "%+v", c.in)
	}
	child, err := tokens.Create(ctx, api.TokenCreateInput{Name: "child", Scopes: read})
	require.NoError(t, err)
	assert.Equal(t, parent.ExpiresAt, child.ExpiresAt)
}

func TestNoTokenIsNotAnEmptyAdminToken(t *testing.T) {
	tokens, err := access.New(t.Context(), storetest.Open(t), " ")
	require.NoError(t, err)
	_, err = tokens.Authenticate(t.Context(), access.FromSecret(""))
	assert.ErrorIs(t, err, api.ErrUnauthenticated)
}
