package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/audit"
	"github.com/hookcell/hookcell/host/internal/idempotency"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/schema"
	"github.com/hookcell/hookcell/host/internal/units"
)

// bookkeepingTimeout bounds the writes that follow a handler, which go ahead
// even if the caller has left.
const bookkeepingTimeout = 30 * time.Second

// Call is one request for an operation.
type Call struct {
	Operation  string
	Credential access.Credential
	// Surface names the way in for the audit log, such as "rest".
	Surface string
	// RequestID defaults to a new one.
	RequestID      string
	IdempotencyKey string
	// Params are input fields given as text, as in a path, query or form.
	Params url.Values
	// Body, if set, gives the other fields as a JSON object. It is read only for
	// an authorised caller, and may stop once it has more than limit bytes.
	Body func(limit int64) ([]byte, error)
	// Started, if set, is called when every check has passed and the handler starts.
	Started func()
	// Emit, if set, takes each value of a stream. It may block.
	Emit func(Output) error
}

// Output is an operation's result, or one value of a stream.
type Output struct {
	// Value has the contract's output type. It is nil for a stream with no values.
	Value any
	JSON  []byte
	// Replayed marks the stored result of an earlier call with the same key.
	Replayed bool
}

// NewRequestID returns an id that ties a reply to the logs.
func NewRequestID() string { return strings.ToLower(rand.Text()[:16]) }

// execution is a call on its way through the pipeline.
type execution struct {
	*Pipeline
	Call
	op     registered
	shared operation.Call
	input  any
	last   Output
	// ran says that the handler started, and tookEffect that it got as far as a result.
	ran, tookEffect bool
}

// Execute runs a call. A stream's output is its last value.
func (p *Pipeline) Execute(ctx context.Context, call Call) (Output, *api.Error) {
	call.RequestID = cmp.Or(call.RequestID, NewRequestID())
	caller, err := p.tokens.Authenticate(ctx, call.Credential)
	op, known := p.operations[call.Operation]
	if err == nil && !known {
		err = api.ErrNotFound.With("there is no operation %.80q", call.Operation)
	}
	if err != nil {
		return Output{}, p.Declare(ctx, err, nil, call.RequestID)
	}
	e := &execution{Pipeline: p, Call: call, op: op, shared: operation.Call{Credential: call.Credential, Draining: p.draining.Done()}}
	ctx = operation.WithCall(operation.WithCaller(ctx, caller), &e.shared)
	problem := p.Declare(ctx, e.execute(ctx), op.Contract, call.RequestID)
	e.record(ctx, problem)
	if problem != nil {
		return Output{}, problem
	}
	return e.last, nil
}

func (e *execution) execute(ctx context.Context) error {
	scope := string(e.op.Scope)
	for _, name := range e.op.PathParams() {
		scope = strings.ReplaceAll(scope, "{"+name+"}", e.Params.Get(name))
	}
	if err := operation.Require(ctx, api.Scope(scope)); err != nil {
		return err
	}
	if err := e.decode(); err != nil {
		return err
	}
	if e.IdempotencyKey == "" || e.op.ReadOnly {
		return e.run(ctx)
	}
	return e.runOnce(ctx)
}

func (e *execution) decode() (err error) {
	var body []byte
	if e.Body != nil {
		if body, err = e.Body(e.op.MaxInputBytes); err != nil {
			return err
		}
	}
	if int64(len(body)) > e.op.MaxInputBytes {
		return TooLarge(e.op.MaxInputBytes)
	}
	input := reflect.New(e.op.Input).Interface()
	if err := schema.Decode(e.op.input, body, e.Params, input); err != nil {
		return api.ErrInvalid.With("%v", err)
	}
	e.input = input
	return nil
}

// TooLarge is the error for an input of more than limit bytes.
func TooLarge(limit int64) *api.Error {
	return api.ErrTooLarge.With("the encoded input is larger than %v", units.Bytes(limit))
}

// runOnce is run under an idempotency key.
func (e *execution) runOnce(ctx context.Context) error {
	if length := utf8.RuneCountInString(e.IdempotencyKey); length < idempotency.MinKeyLength || length > idempotency.MaxKeyLength {
		return api.ErrInvalid.With("an idempotency key must have %d to %d characters, not %d", idempotency.MinKeyLength, idempotency.MaxKeyLength, length)
	}
	// A caller that loses its connection will come back for the result, so the
	// call goes on without it.
	ctx = context.WithoutCancel(ctx)
	if emit := e.Emit; emit != nil {
		var gone error
		e.Emit = func(value Output) error {
			if gone == nil {
				gone = emit(value)
			}
			return nil
		}
	}
	claim, stored, err := e.keys.Claim(ctx, idempotency.Request{
		Operation: e.op.Name, Subject: operation.Caller(ctx).TokenID, Key: e.IdempotencyKey, Input: e.input,
	})
	if err != nil {
		return err
	}
	if claim == nil {
		return e.replay(stored)
	}
	e.shared.Repeat = claim.Fingerprint()
	failure := e.run(ctx)

	ctx, cancel := context.WithTimeout(ctx, bookkeepingTimeout)
	defer cancel()
	switch {
	case failure == nil:
		if err := claim.Complete(ctx, e.last.JSON, e.op.Secret); err != nil {
			e.logger.Error("could not store a result for replay", "operation", e.op.Name, "request", e.RequestID, "error", err)
			return api.ErrResultNotStored
		}
	case e.tookEffect:
		claim.Abandon()
	default:
		if err := claim.Release(ctx); err != nil {
			e.logger.Error("could not release an idempotency key", "operation", e.op.Name, "request", e.RequestID, "error", err)
		}
	}
	return failure
}

func (e *execution) replay(stored []byte) error {
	e.last = Output{JSON: stored, Replayed: true}
	if len(stored) == 0 {
		return nil
	}
	value := reflect.New(e.op.Output)
	if err := api.Unmarshal(stored, value.Interface()); err != nil {
		return fmt.Errorf("decode the stored result: %w", err)
	}
	e.last.Value = value.Elem().Interface()
	if e.op.Streams && e.Emit != nil {
		return e.Emit(e.last)
	}
	return nil
}

// record audits a change, a failure that may have left one, and a forbidden
// attempt. An entry that cannot be stored goes to the server's log.
func (e *execution) record(ctx context.Context, problem *api.Error) {
	outcome := api.AuditDone
	switch {
	case e.op.ReadOnly, e.last.Replayed, e.shared.Unchanged:
		return
	case problem == nil, errors.Is(problem, api.ErrResultNotStored):
	case errors.Is(problem, api.ErrForbidden), e.ran && (e.op.Streams || problem.Status >= 500):
		outcome = problem.Code
	default:
		return
	}
	caller := operation.Caller(ctx)
	entry := api.AuditEntry{
		At: time.Now(), Actor: caller.Name, TokenID: caller.TokenID, Operation: e.op.Name,
		Target:  cmp.Or(audit.Target(e.last.Value, e.input), e.Params.Get("id"), e.Params.Get("key")),
		Outcome: outcome, Surface: e.Surface, RequestID: e.RequestID,
	}
	if e.input != nil {
		entry.Input = audit.Summarise(e.input)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), bookkeepingTimeout)
	defer cancel()
	if err := e.audit.Record(ctx, entry); err != nil {
		e.logger.Error("could not store an audit entry", "operation", entry.Operation, "actor", entry.Actor,
			"target", hclog.Quote(entry.Target), "outcome", outcome, "request", entry.RequestID, "error", err)
	}
}
