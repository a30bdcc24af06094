package api

import (
	"slices"
	"strings"
	"time"
)

// Scope is a right that a token holds.
type Scope string

// The scopes. None implies another, except [ScopeAdmin], which implies all.
const (
	ScopeAdmin Scope = "admin"

	ScopeRulesRead Scope = "rules:read"
	// ScopeRulesWrite uploads, changes and removes rules.
	ScopeRulesWrite Scope = "rules:write"
	// ScopeRulesGrant widens grants, and changes the code or config of a rule
	// that has wide ones.
	ScopeRulesGrant Scope = "rules:grant"

	ScopeDeliveriesRead   Scope = "deliveries:read"
	ScopeDeliveriesReplay Scope = "deliveries:replay"
	// ScopePayloadsRead reads payloads, and whatever can quote one at will.
	ScopePayloadsRead Scope = "payloads:read"

	ScopeSessionsRead Scope = "sessions:read"
	// ScopeSessionsWork claims and completes inbox sessions.
	ScopeSessionsWork Scope = "sessions:work"
	// ScopeSessionsManage approves, cancels, retries and follows up sessions.
	ScopeSessionsManage Scope = "sessions:manage"

	ScopeEntrypointsManage Scope = "entrypoints:manage"
	ScopeTokensManage      Scope = "tokens:manage"
	ScopeAuditRead         Scope = "audit:read"
	ScopeMetricsRead       Scope = "metrics:read"
)

// Scopes lists every scope but those made by [InvokeScope].
var Scopes = []Scope{
	ScopeAdmin, ScopeRulesRead, ScopeRulesWrite, ScopeRulesGrant,
	ScopeDeliveriesRead, ScopeDeliveriesReplay, ScopePayloadsRead,
	ScopeSessionsRead, ScopeSessionsWork, ScopeSessionsManage,
	ScopeEntrypointsManage, ScopeTokensManage, ScopeAuditRead, ScopeMetricsRead,
}

const (
	invokePrefix  = "invoke:"
	keyCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_"
)

// ScopeInvokeAny is held by every token that may call some entrypoint. It
// cannot be granted.
const ScopeInvokeAny Scope = invokePrefix + "*"

// InvokeScope is the right to call one entrypoint.
func InvokeScope(key string) Scope { return Scope(invokePrefix + key) }

// Known reports whether s is one of [Scopes] or names an entrypoint.
func (s Scope) Known() bool {
	key, invokes := strings.CutPrefix(string(s), invokePrefix)
	return invokes && key != "" && len(key) <= 64 && strings.Trim(key, keyCharacters) == "" || slices.Contains(Scopes, s)
}

// Caller is who a call is made for.
type Caller struct {
	// TokenID is never reused, so it can own things.
	TokenID   string    `json:"tokenId"`
	Name      string    `json:"name" doc:"The token's name"`
	Scopes    []Scope   `json:"scopes"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// Can reports whether the caller holds scope. Everyone holds the empty scope.
func (c Caller) Can(scope Scope) bool {
	return scope == "" || slices.ContainsFunc(c.Scopes, func(held Scope) bool {
		return held == ScopeAdmin || held == scope || scope == ScopeInvokeAny && strings.HasPrefix(string(held), invokePrefix)
	})
}
