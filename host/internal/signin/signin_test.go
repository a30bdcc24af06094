package signin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

func TestLinksWorkOnceAndSignInsExpire(t *testing.T) {
	ctx, now, credential := t.Context(), time.Now(), access.FromSecret("a token")
	r := New(storetest.Open(t))
	r.now = func() time.Time { return now }
	newCode := func() string {
		link, err := r.link(ctx, credential)
		require.NoError(t, err)
		return link.Code
	}
	refused := func(_ any, err error) {
		t.Helper()
		assert.ErrorIs(t, err, api.ErrUnauthenticated)
	}
	stored := func() [][]byte {
		sealed, err := store.All(ctx, r.db.Read(), store.Value[[]byte], `SELECT sealed FROM sign_ins`)
		require.NoError(t, err)
		return sealed
	}

	code, late := newCode(), newCode()
	refused(r.Credential(ctx, code))
	cookie, err := r.Redeem(ctx, code)
	require.NoError(t, err)
	refused(r.Redeem(ctx, code))
	refused(r.Redeem(ctx, cookie))
	assert.NotContains(t, stored(), credential[:])

	now = now.Add(LinkLifetime)
	refused(r.Redeem(ctx, late))
	got, err := r.Credential(ctx, cookie)
	require.NoError(t, err)
	assert.Equal(t, credential, got)

	now = now.Add(Lifetime)
	refused(r.Credential(ctx, cookie))
	newCode()
	assert.Len(t, stored(), 1, "expired rows go")
}
