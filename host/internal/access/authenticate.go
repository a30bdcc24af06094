package access

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// firstAdmin is the name and id of the token that a node is started with.
const firstAdmin = "admin"

const revokedTopic = "tokens.revoked"

// Tokens is the register of tokens.
type Tokens struct {
	db    *store.DB
	admin Credential

	mu sync.Mutex
	// used holds the uses that SaveUses has not written, so that a read costs no write.
	used map[string]time.Time
}

// New returns the register in db. The first admin token is never stored: it
// works on this node for as long as the node is started with it.
func New(ctx context.Context, db *store.DB, adminSecret string) (*Tokens, error) {
	t := &Tokens{db: db, admin: FromSecret(adminSecret), used: map[string]time.Time{}}
	switch token, err := t.find(ctx, t.admin); {
	case err == nil:
		return nil, fmt.Errorf("the first admin token is the issued token %q, which would gain every scope: unset HOOKCELL_TOKEN or give it another value", token.Name)
	case !errors.Is(err, sql.ErrNoRows):
		return nil, fmt.Errorf("read tokens: %w", err)
	}
	return t, nil
}

func (t *Tokens) find(ctx context.Context, credential Credential) (row, error) {
	return store.One(ctx, t.db.Read(), scanToken, `SELECT `+columns+` FROM tokens WHERE digest = $1`, credential[:])
}

// Authenticate returns the holder of an active token, or [api.ErrUnauthenticated].
func (t *Tokens) Authenticate(ctx context.Context, credential Credential) (api.Caller, error) {
	switch credential {
	case Credential{}:
		return api.Caller{}, api.ErrUnauthenticated.With("no token was given").Suggest("Send the header Authorization: Bearer TOKEN.")
	case t.admin:
		return api.Caller{TokenID: firstAdmin, Name: firstAdmin, Scopes: []api.Scope{api.ScopeAdmin}}, nil
	}
	token, err := t.find(ctx, credential)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return api.Caller{}, api.ErrUnauthenticated.With("the token is not known to this server")
	case err != nil:
		return api.Caller{}, fmt.Errorf("read token: %w", err)
	case token.Status != api.TokenActive:
		return api.Caller{}, api.ErrUnauthenticated.With("token %q is %s", token.Name, token.Status)
	}
	t.mu.Lock()
	t.used[token.ID] = time.Now()
	t.mu.Unlock()
	return api.Caller{TokenID: token.ID, Name: token.Name, Scopes: token.Scopes, ExpiresAt: token.ExpiresAt}, nil
}

// AwaitLapse blocks until the token expires or is revoked, and says which. It
// returns nil when ctx ends first.
func (t *Tokens) AwaitLapse(ctx context.Context, credential Credential) error {
	revoked, stop := t.db.Watch(revokedTopic)
	defer stop()
	var expired <-chan time.Time
	for {
		caller, err := t.Authenticate(ctx, credential)
		if errors.Is(err, api.ErrUnauthenticated) {
			return err
		}
		if !caller.ExpiresAt.IsZero() {
			expired = time.After(time.Until(caller.ExpiresAt))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-revoked:
		case <-expired:
		case <-time.After(time.Minute): // In case the look above failed.
		}
	}
}

// SaveUses writes when each token was last used.
func (t *Tokens) SaveUses(ctx context.Context) error {
	t.mu.Lock()
	used := t.used
	t.used = map[string]time.Time{}
	t.mu.Unlock()
	for id, at := range used {
		if _, err := t.db.Exec(ctx, `UPDATE tokens SET last_used_at = $2 WHERE id = $1 AND last_used_at < $2`, id, at.UnixMilli()); err != nil {
			return fmt.Errorf("save a token's last use: %w", err)
		}
	}
	return nil
}
