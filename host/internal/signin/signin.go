// Package signin lets a browser act with a token that it never holds. A
// one-time link is traded for a cookie's secret, and either works on every node.
package signin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	// LinkLifetime is how long a link waits to be opened.
	LinkLifetime = 10 * time.Minute
	// Lifetime is how long a browser stays signed in, unless its token ends first.
	Lifetime = 12 * time.Hour
)

// secret is a link's code or a cookie's value. Its purpose is hashed with it,
// so neither can stand in for the other.
type secret struct{ purpose, value string }

const (
	forLink   = "link"
	forCookie = "cookie"
)

func (s secret) derive(use string) []byte {
	digest := sha256.Sum256([]byte(use + " " + s.purpose + " " + s.value))
	return digest[:]
}

func (s secret) id() []byte { return s.derive("id") }

// mask seals a credential or unseals it. A secret is random and seals only
// once, so its digest is a one-time pad.
func (s secret) mask(data []byte) (masked access.Credential) {
	subtle.XORBytes(masked[:], data, s.derive("pad"))
	return masked
}

// Register holds the links and sign-ins.
type Register struct {
	db  *store.DB
	now func() time.Time
}

// New returns the register in db.
func New(db *store.DB) *Register { return &Register{db: db, now: time.Now} }

// Operations returns the handler that makes links.
func (r *Register) Operations() []operation.Handler {
	return []operation.Handler{operation.Implement(api.ConsoleLink, func(ctx context.Context, _ api.None) (api.SignInLink, error) {
		return r.link(ctx, operation.Current(ctx).Credential)
	})}
}

func (r *Register) link(ctx context.Context, credential access.Credential) (api.SignInLink, error) {
	link := api.SignInLink{Code: rand.Text(), ExpiresAt: r.now().Add(LinkLifetime).UTC().Truncate(time.Second)}
	return link, r.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM sign_ins WHERE expires_at <= $1`, r.now().UnixMilli()); err != nil {
			return fmt.Errorf("delete expired sign-ins: %w", err)
		}
		return insert(ctx, tx, secret{forLink, link.Code}, credential, link.ExpiresAt)
	})
}

func insert(ctx context.Context, tx *store.Tx, s secret, credential access.Credential, expiresAt time.Time) error {
	sealed := s.mask(credential[:])
	if _, err := tx.ExecContext(ctx, `INSERT INTO sign_ins (id, sealed, expires_at) VALUES ($1, $2, $3)`, s.id(), sealed[:], expiresAt.UnixMilli()); err != nil {
		return fmt.Errorf("store a sign-in: %w", err)
	}
	return nil
}

// Redeem spends a link's code and returns the value for a cookie.
func (r *Register) Redeem(ctx context.Context, code string) (cookie string, err error) {
	link, cookie := secret{forLink, code}, rand.Text()
	err = r.db.Write(ctx, func(tx *store.Tx) error {
		sealed, err := store.One(ctx, tx, store.Value[[]byte],
			`DELETE FROM sign_ins WHERE id = $1 AND expires_at > $2 RETURNING sealed`, link.id(), r.now().UnixMilli())
		if err != nil {
			return err
		}
		return insert(ctx, tx, secret{forCookie, cookie}, link.mask(sealed), r.now().Add(Lifetime))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return "", api.ErrUnauthenticated.With("this link has expired or was already used").Suggest("Run hookcell console for a new one.")
	}
	return cookie, err
}

// Credential returns what a cookie stands for, or [api.ErrUnauthenticated].
// Whether that token is still good is for the pipeline to say.
func (r *Register) Credential(ctx context.Context, cookie string) (access.Credential, error) {
	s := secret{forCookie, cookie}
	sealed, err := store.One(ctx, r.db.Read(), store.Value[[]byte], `SELECT sealed FROM sign_ins WHERE id = $1 AND expires_at > $2`, s.id(), r.now().UnixMilli())
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return access.Credential{}, api.ErrUnauthenticated.With("you are not signed in").Suggest("Run hookcell console for a sign-in link.")
	case err != nil:
		return access.Credential{}, fmt.Errorf("read a sign-in: %w", err)
	}
	return s.mask(sealed), nil
}

// End makes a cookie worthless.
func (r *Register) End(ctx context.Context, cookie string) error {
	_, err := r.db.Exec(ctx, `DELETE FROM sign_ins WHERE id = $1`, secret{forCookie, cookie}.id())
	return err
}
