package access

import (
	"context"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const columns = `seq, id, name, scopes, created_by, created_at, expires_at, last_used_at, revoked_at`

// row is a token with its place in the list.
type row struct {
	api.Token
	seq int64
}

func scanToken(source store.Row) (r row, err error) {
	var scopes string
	var created, expires, used, revoked int64
	err = source.Scan(&r.seq, &r.ID, &r.Name, &scopes, &r.CreatedBy, &created, &expires, &used, &revoked)
	for scope := range strings.FieldsSeq(scopes) {
		r.Scopes = append(r.Scopes, api.Scope(scope))
	}
	r.CreatedAt, r.ExpiresAt, r.LastUsedAt, r.RevokedAt = moment(created), moment(expires), moment(used), moment(revoked)
	switch {
	case revoked != 0:
		r.Status = api.TokenRevoked
	case expires != 0 && !r.ExpiresAt.After(time.Now()):
		r.Status = api.TokenExpired
	default:
		r.Status = api.TokenActive
	}
	return r, err
}

func moment(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func activeByName(ctx context.Context, tx *store.Tx, name string) (row, error) {
	return store.One(ctx, tx, scanToken,
		`SELECT `+columns+` FROM tokens WHERE name = $1 AND revoked_at = 0 AND (expires_at = 0 OR expires_at > $2)`,
		name, time.Now().UnixMilli())
}
