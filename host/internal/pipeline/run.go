package pipeline

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
)

// run admits the call, runs its handler and finalises the admission.
func (e *execution) run(ctx context.Context) (err error) {
	if e.op.Admit != nil {
		finalise, refusal := e.op.Admit(ctx)
		if refusal != nil {
			return refusal
		}
		defer func() { finalise(err) }()
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	e.ran = true
	if e.Started != nil {
		e.Started()
	}
	if e.op.Streams {
		return e.stream(ctx)
	}
	return e.op.Run(ctx, e.input, func(value any) error {
		e.tookEffect = true
		return e.accept(value)
	})
}

// stream runs a handler that may go on for long, until its token lapses or
// the server drains.
func (e *execution) stream(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel(nil)
	watching.Go(func() { cancel(e.tokens.AwaitLapse(ctx, e.Credential)) })
	stop := context.AfterFunc(e.draining, func() { cancel(api.ErrUnavailable.With("the server is shutting down")) })
	defer stop()

	err := e.op.Run(ctx, e.input, func(value any) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := e.accept(value); err != nil || e.Emit == nil {
			return err
		}
		if err := e.Emit(e.last); err != nil {
			cancel(api.ErrUnavailable.With("the reader stopped reading"))
			return err
		}
		return nil
	})
	// A feed may take its cancellation for a normal end, which the reader must not.
	if ctx.Err() != nil && (err != nil || e.op.Feed()) {
		return context.Cause(ctx)
	}
	return err
}

// accept makes value the call's output if it meets the contract.
func (e *execution) accept(value any) error {
	encoded, err := api.Marshal(value)
	if err == nil {
		err = schema.Check(e.op.output, encoded)
	}
	if err != nil {
		return fmt.Errorf("the output breaks its contract: %w", err)
	}
	e.last = Output{Value: value, JSON: encoded}
	return nil
}
