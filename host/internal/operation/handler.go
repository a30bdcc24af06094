// Package operation joins contracts to the handlers that the pipeline runs.
//
// A service lists its handlers, which are ordinary methods:
//
//	func (s *Service) Operations() []operation.Handler {
//		return []operation.Handler{
//			operation.Implement(api.RulesRemove, s.Remove),
//			operation.ImplementStream(api.RulesBacktest, s.Backtest),
//		}
//	}
//
// By the time a handler runs, the caller holds the contract's scope and the
// input has passed its schema. A handler reports what the caller should know
// with a declared error, such as api.ErrNotFound.With("no rule %q", id), which
// may be wrapped. Any other error is logged, and the caller sees only a
// request id.
package operation

import (
	"context"

	"github.com/hookcell/hookcell/host/api"
)

// Handler is a contract with the code that fulfils it.
type Handler struct {
	*api.Contract
	// Run takes a pointer to the input. It emits the one output of an
	// operation, or each value of a stream.
	Run func(ctx context.Context, input any, emit func(any) error) error
	// Admit, if set, may refuse a valid call that is about to run. If it does
	// not, finalise is called exactly once, with the call's error.
	Admit func(ctx context.Context) (finalise func(error), err error)
}

// Implement attaches fn to an operation.
func Implement[I, O any](op api.Operation[I, O], fn func(context.Context, I) (O, error)) Handler {
	return Handler{Contract: op.Contract, Run: func(ctx context.Context, input any, emit func(any) error) error {
		output, err := fn(ctx, *input.(*I))
		if err != nil {
			return err
		}
		return emit(output)
	}}
}

// ImplementStream attaches fn to a stream. Its emit is for one goroutine at a
// time and blocks while the reader is slow, so fn must hold no lock,
// transaction or open rows across it, and must return emit's error.
func ImplementStream[I, O any](op api.Stream[I, O], fn func(ctx context.Context, in I, emit func(O) error) error) Handler {
	return Handler{Contract: op.Contract, Run: func(ctx context.Context, input any, emit func(any) error) error {
		return fn(ctx, *input.(*I), func(value O) error { return emit(value) })
	}}
}
