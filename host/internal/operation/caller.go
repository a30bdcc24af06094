package operation

import (
	"context"

	"github.com/hookcell/hookcell/host/api"
)

type callerKey struct{}

// WithCaller returns a context in which handlers act for caller.
func WithCaller(ctx context.Context, caller api.Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Caller returns who the call is made for. Outside a call it holds no scope.
func Caller(ctx context.Context) api.Caller {
	caller, _ := ctx.Value(callerKey{}).(api.Caller)
	return caller
}

// Require returns [api.ErrForbidden] unless the caller holds scope. It is for
// rights that depend on the input or on stored state.
func Require(ctx context.Context, scope api.Scope) error {
	if caller := Caller(ctx); !caller.Can(scope) {
		return api.ErrForbidden.With("token %q lacks the scope %s", caller.Name, scope)
	}
	return nil
}
