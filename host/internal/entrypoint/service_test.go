package entrypoint

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
)

func TestOpenCallsAreBoundedForEachToken(t *testing.T) {
	s := New(Options{})
	admit := func(token string) (func(error), error) {
		return s.admit(operation.WithCaller(t.Context(), api.Caller{TokenID: token}))
	}
	var finalise func(error)
	var err error
	for range maxOpenCalls {
		finalise, err = admit("busy")
		require.NoError(t, err)
	}
	_, err = admit("busy")
	assert.ErrorIs(t, err, api.ErrTooManyCalls)
	_, err = admit("other")
	assert.NoError(t, err)
	finalise(nil)
	_, err = admit("busy")
	assert.NoError(t, err)
}
