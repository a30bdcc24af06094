package access

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
)

const defaultLifetime = 90 * 24 * time.Hour

// Operations returns the handlers for tokens.
func (t *Tokens) Operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(api.TokensCreate, t.Create),
		operation.Implement(api.TokensList, t.List),
		operation.Implement(api.TokensRevoke, t.Revoke),
		operation.Implement(api.Whoami, func(ctx context.Context, _ api.None) (api.Caller, error) { return operation.Caller(ctx), nil }),
	}
}

// Create issues a token that can do no more, for no longer, than the caller's.
func (t *Tokens) Create(ctx context.Context, in api.TokenCreateInput) (api.IssuedToken, error) {
	creator, now := operation.Caller(ctx), time.Now()
	var scopes []string
	for _, scope := range in.Scopes {
		if !scope.Known() {
			return api.IssuedToken{}, api.ErrInvalid.With("%.80q is not a scope", scope).
				Suggest("The scopes are %s, and %s for an entrypoint.", strings.ReplaceAll(strings.Trim(fmt.Sprint(api.Scopes), "[]"), " ", ", "), api.InvokeScope("KEY"))
		}
		if err := operation.Require(ctx, scope); err != nil {
			return api.IssuedToken{}, err
		}
		scopes = append(scopes, string(scope))
	}
	slices.Sort(scopes)
	expiresAt, err := expiry(in, creator, now)
	if err != nil {
		return api.IssuedToken{}, err
	}

	issued := api.IssuedToken{Secret: NewSecret()}
	credential := FromSecret(issued.Secret)
	err = t.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(ctx, "tokens"); err != nil {
			return err
		}
		switch _, err := activeByName(ctx, tx, in.Name); {
		case err == nil, in.Name == firstAdmin:
			return api.ErrConflict.With("an active token is already named %q", in.Name).Suggest("Choose another name, or revoke that token.")
		case !errors.Is(err, sql.ErrNoRows):
			return err
		}
		created, err := store.One(ctx, tx, scanToken,
			`INSERT INTO tokens (id, digest, name, scopes, created_by, created_at, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING `+columns,
			"token-"+strings.ToLower(rand.Text()[:12]), credential[:], in.Name,
			strings.Join(slices.Compact(scopes), " "), creator.Name, now.UnixMilli(), expiresAt)
		issued.Token = created.Token
		return err
	})
	return issued, err
}

// expiry returns when a new token ends, in Unix milliseconds, or 0 for never.
func expiry(in api.TokenCreateInput, creator api.Caller, now time.Time) (int64, error) {
	at := now.Add(defaultLifetime)
	switch {
	case in.ExpiresIn != nil && in.NeverExpires:
		return 0, api.ErrInvalid.With("expiresIn and neverExpires contradict each other")
	case in.ExpiresIn != nil && *in.ExpiresIn <= 0:
		return 0, api.ErrInvalid.With("expiresIn must be longer than zero")
	case in.ExpiresIn != nil:
		at = now.Add(time.Duration(*in.ExpiresIn))
	}
	switch outlives := !creator.ExpiresAt.IsZero() && (in.NeverExpires || at.After(creator.ExpiresAt)); {
	case outlives && (in.NeverExpires || in.ExpiresIn != nil):
		return 0, api.ErrForbidden.With("the token would outlive %q, which expires at %s", creator.Name, creator.ExpiresAt.Format(time.RFC3339)).
			Suggest("Ask for a shorter life.")
	case outlives:
		return creator.ExpiresAt.UnixMilli(), nil
	case in.NeverExpires:
		return 0, nil
	}
	return at.UnixMilli(), nil
}

// List returns issued tokens, newest first.
func (t *Tokens) List(ctx context.Context, in api.TokenListInput) (api.Page[api.Token], error) {
	before, err := in.Before()
	if err != nil {
		return api.Page[api.Token]{}, err
	}
	var where store.Where
	where.And("seq < ?", before)
	switch now := time.Now().UnixMilli(); in.Status {
	case api.TokenActive:
		where.And("revoked_at = 0 AND (expires_at = 0 OR expires_at > ?)", now)
	case api.TokenExpired:
		where.And("revoked_at = 0 AND expires_at BETWEEN 1 AND ?", now)
	case api.TokenRevoked:
		where.And("revoked_at > 0")
	}
	query := `SELECT ` + columns + ` FROM tokens` + where.String() + `ORDER BY seq DESC LIMIT ` + where.Bind(in.Size()+1)
	rows, err := store.All(ctx, t.db.Read(), scanToken, query, where.Args...)
	if err != nil {
		return api.Page[api.Token]{}, fmt.Errorf("list tokens: %w", err)
	}
	page := api.NewPage(in.PageInput, rows, func(last row) string { return strconv.FormatInt(last.seq, 10) })
	return api.MapPage(page, func(r row) api.Token { return r.Token }), nil
}

// Revoke ends a token for good. Revoking it again changes nothing.
func (t *Tokens) Revoke(ctx context.Context, in api.TokenRef) (api.Token, error) {
	if in.ID == firstAdmin {
		return api.Token{}, api.ErrConflict.With("the first admin token belongs to the server's configuration").
			Suggest("Change HOOKCELL_TOKEN, or delete admin-token from the data folder, and restart the server.")
	}
	var token row
	err := t.db.Write(ctx, func(tx *store.Tx) (err error) {
		token, err = store.One(ctx, tx, scanToken, `SELECT `+columns+` FROM tokens WHERE id = $1`, in.ID)
		if errors.Is(err, sql.ErrNoRows) {
			token, err = activeByName(ctx, tx, in.ID)
		}
		if err != nil || token.Status == api.TokenRevoked {
			return err
		}
		tx.Notify(revokedTopic)
		token, err = store.One(ctx, tx, scanToken, `UPDATE tokens SET revoked_at = $2 WHERE id = $1 RETURNING `+columns, token.ID, time.Now().UnixMilli())
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		return api.Token{}, api.ErrNotFound.With("no token has the id %.80q, and no active one has that name", in.ID)
	}
	return token.Token, err
}
