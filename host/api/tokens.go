package api

import (
	"net/http"
	"time"
)

// The operations on tokens.
var (
	TokensCreate = define[TokenCreateInput, IssuedToken](Contract{
		Name: "tokens.create", Summary: "Create a token",
		Description: "The secret is shown once. A token cannot hold a scope that its creator lacks, or outlive its creator's expiry.",
		Example:     "hookcell tokens create ci --scope rules:read --scope rules:write --expires-in 30d",
		Path:        "/v1/tokens", Scope: ScopeTokensManage, Secret: true,
	})
	TokensList = define[TokenListInput, Page[Token]](Contract{
		Name: "tokens.list", Summary: "List tokens, newest first",
		Method: http.MethodGet, Path: "/v1/tokens", Scope: ScopeTokensManage,
	})
	TokensRevoke = define[TokenRef, Token](Contract{
		Name: "tokens.revoke", Summary: "Revoke a token",
		Description: "Its open streams end too.",
		Method:      http.MethodDelete, Path: "/v1/tokens/{id}", Scope: ScopeTokensManage, Destructive: true,
	})
	Whoami = define[None, Caller](Contract{
		Name: "whoami", Summary: "Show the name and scopes of the token in use",
		Method: http.MethodGet, Agent: true,
	})
)

// The statuses of a token.
const (
	TokenActive  = "active"
	TokenExpired = "expired"
	TokenRevoked = "revoked"
)

// Token describes a credential without its secret.
type Token struct {
	ID         string    `json:"id" table:""`
	Name       string    `json:"name" table:""`
	Status     string    `json:"status" enum:"active,expired,revoked" table:""`
	Scopes     []Scope   `json:"scopes" table:""`
	CreatedBy  string    `json:"createdBy" doc:"Name of the token that created it"`
	CreatedAt  time.Time `json:"createdAt"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero" table:"EXPIRES"`
	LastUsedAt time.Time `json:"lastUsedAt,omitzero" table:"LAST USED" doc:"Up to a minute behind"`
	RevokedAt  time.Time `json:"revokedAt,omitzero"`
}

// IssuedToken is a new token with the secret that nobody can read again.
type IssuedToken struct {
	Token
	Secret string `json:"secret" doc:"The bearer token"`
}

// TokenCreateInput describes a token to create.
type TokenCreateInput struct {
	Name         string    `json:"name" cli:"arg" max:"64" pattern:"^[A-Za-z0-9][A-Za-z0-9._@-]*$" doc:"Shown in the audit log; unique among active tokens"`
	Scopes       []Scope   `json:"scopes" cli:"name=scope" min:"1" max:"100" doc:"What the token may do, such as sessions:read or invoke:KEY"`
	ExpiresIn    *Duration `json:"expiresIn,omitempty" doc:"How long the token lasts (default 90d)"`
	NeverExpires bool      `json:"neverExpires,omitempty" doc:"Make a token that lasts until it is revoked"`
}

// TokenListInput selects tokens.
type TokenListInput struct {
	Status string `json:"status,omitempty" enum:"active,expired,revoked" doc:"Only tokens with this status"`
	PageInput
}

// TokenRef names a token.
type TokenRef struct {
	ID string `json:"id" cli:"arg" doc:"A token's id, or an active token's name"`
}
