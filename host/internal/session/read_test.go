package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
)

func TestListFiltersAndPages(t *testing.T) {
	f := setup(t)
	a, b := f.add(), f.add(onApproval)
	f.pass(time.Hour)
	c := f.add(byRule("triage"))
	list := func(in api.SessionsListInput) (ids []string) {
		for in.Limit = 2; ; {
			page, err := f.List(t.Context(), in)
			require.NoError(t, err)
			for _, session := range page.Items {
				ids = append(ids, session.ID)
			}
			if in.Cursor = page.Next; in.Cursor == "" {
				return ids
			}
		}
	}
	filtered := func(filter api.SessionFilter) []string { return list(api.SessionsListInput{SessionFilter: filter}) }

	assert.Equal(t, []string{c, b, a}, list(api.SessionsListInput{}))
	assert.Equal(t, []string{c, a}, list(api.SessionsListInput{Status: api.SessionQueued}))
	assert.Equal(t, []string{b, a}, filtered(api.SessionFilter{Rule: "review"}))
	assert.Equal(t, []string{b}, filtered(api.SessionFilter{DeliveryID: "delivery-2"}))
	assert.Equal(t, []string{c}, filtered(api.SessionFilter{Since: f.get(c).CreatedAt}))
	assert.Equal(t, []string{b, a}, filtered(api.SessionFilter{Until: f.get(c).CreatedAt}))

	_, err := f.List(t.Context(), api.SessionsListInput{Cursor: "x"})
	assert.ErrorIs(t, err, api.ErrInvalid)
}
