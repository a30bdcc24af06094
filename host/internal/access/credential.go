// Package access issues, checks and revokes the tokens of the API.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
)

// Credential is the digest of a token's secret: all that is stored of it, and
// all that the pipeline needs. No surface accepts one from outside. The zero
// value is no token.
type Credential [sha256.Size]byte

// NewSecret returns a token's secret. Its 130 random bits make a slow hash
// needless, and its prefix lets a scanner find a leaked one.
func NewSecret() string { return "hookcell_" + rand.Text() }

// FromSecret returns the credential of a bearer token.
func FromSecret(secret string) Credential {
	if secret = strings.TrimSpace(secret); secret == "" {
		return Credential{}
	}
	return sha256.Sum256([]byte(secret))
}

// FromHeader returns the credential in an Authorization header.
func FromHeader(header http.Header) Credential {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Credential{}
	}
	return FromSecret(secret)
}
