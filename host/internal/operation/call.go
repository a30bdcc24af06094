package operation

import "context"

// Call is what the pipeline and a handler tell each other beyond input and output.
type Call struct {
	// Credential is the digest of the token that the call was made with.
	Credential [32]byte
	// Repeat is the same for calls with one idempotency key, token and input,
	// and empty without a key.
	Repeat string
	// Draining closes when the server starts to shut down. A handler that is
	// only waiting should then return.
	Draining <-chan struct{}
	// Unchanged is set by a handler that found nothing to do, such as a poll of
	// an empty inbox, to keep the call out of the audit log.
	Unchanged bool
}

type callKey struct{}

// WithCall returns a context whose [Current] is call.
func WithCall(ctx context.Context, call *Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// Current returns the call that ctx belongs to, or a blank one.
func Current(ctx context.Context) *Call {
	if call, ok := ctx.Value(callKey{}).(*Call); ok {
		return call
	}
	return new(Call)
}
