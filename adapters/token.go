package adapters

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// Token is the [Scheme] of providers that send the secret itself. It vouches
// for the sender but not for the body, so it relies on TLS.
type Token struct {
	Header Header
	// Prefix comes before the secret, in any letter case.
	Prefix string
}

// Bearer is a token in the Authorization header.
var Bearer = Token{Header: Header{"Authorization"}, Prefix: "Bearer "}

// Required implements [Scheme]. It lists nothing, so that an absent token is a
// 401 like a wrong one.
func (t Token) Required() []Header { return nil }

// Check implements [Scheme].
func (t Token) Check(r Request) error {
	value := t.Header.Value(r.Header)
	if value == "" {
		return t.Header.missing(http.StatusUnauthorized)
	}
	if len(value) <= len(t.Prefix) || !strings.EqualFold(value[:len(t.Prefix)], t.Prefix) {
		return errToken
	}
	// Comparing digests hides the secret's length too.
	sent := sha256.Sum256([]byte(value[len(t.Prefix):]))
	for _, secret := range r.Secrets {
		if want := sha256.Sum256(secret); subtle.ConstantTimeCompare(sent[:], want[:]) == 1 {
			return nil
		}
	}
	return errToken
}

// Sign implements [Scheme].
func (t Token) Sign(header http.Header, m Message) error {
	t.Header.set(header, t.Prefix+string(m.Secret))
	return nil
}
