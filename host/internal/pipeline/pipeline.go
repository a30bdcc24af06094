// Package pipeline runs every operation, whichever surface the call came from.
// It authenticates, checks the scope, validates the input, claims the
// idempotency key, admits, runs the handler, validates the output, finalises
// and audits. Surfaces only translate to and from a [Call].
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/audit"
	"github.com/hookcell/hookcell/host/internal/idempotency"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/schema"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Options configures a [Pipeline].
type Options struct {
	DB *store.DB
	// AdminToken is the secret of the first admin token.
	AdminToken string
	// AuditRetention is how long audit entries are kept; zero is for ever.
	AuditRetention time.Duration
	Logger         hclog.Logger
}

// Pipeline executes operations.
type Pipeline struct {
	tokens         *access.Tokens
	audit          *audit.Log
	auditRetention time.Duration
	keys           *idempotency.Keys
	logger         hclog.Logger
	operations     map[string]registered

	// draining ends the streams, which would otherwise hold up a shutdown.
	draining context.Context
	drain    context.CancelFunc
}

type registered struct {
	operation.Handler
	input, output *jsonschema.Schema
}

// New returns a pipeline that has the operations on tokens and the audit log.
func New(ctx context.Context, o Options) (*Pipeline, error) {
	tokens, err := access.New(ctx, o.DB, o.AdminToken)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{
		tokens: tokens, audit: audit.New(o.DB), auditRetention: o.AuditRetention, keys: idempotency.New(o.DB),
		logger: o.Logger, operations: map[string]registered{},
	}
	p.draining, p.drain = context.WithCancel(context.Background())
	p.Add(slices.Concat(tokens.Operations(), p.audit.Operations())...)
	return p, nil
}

// Add registers handlers. It must be done with before any surface is built.
func (p *Pipeline) Add(handlers ...operation.Handler) {
	for _, h := range handlers {
		if _, taken := p.operations[h.Name]; taken {
			panic("pipeline: two handlers for " + h.Name)
		}
		p.operations[h.Name] = registered{h, schema.Input(h.Input), schema.Output(h.Output)}
	}
}

// Contracts returns the contracts that have a handler, sorted by name, for the
// admin listener or else for the one of entrypoints.
func (p *Pipeline) Contracts(published bool) []*api.Contract {
	var contracts []*api.Contract
	for _, name := range slices.Sorted(maps.Keys(p.operations)) {
		if contract := p.operations[name].Contract; contract.Published == published {
			contracts = append(contracts, contract)
		}
	}
	return contracts
}

// Authorize is the pipeline's gate, for a route that is not an operation.
func (p *Pipeline) Authorize(ctx context.Context, credential access.Credential, scope api.Scope) (api.Caller, *api.Error) {
	caller, err := p.tokens.Authenticate(ctx, credential)
	if err == nil {
		err = operation.Require(operation.WithCaller(ctx, caller), scope)
	}
	return caller, p.Declare(ctx, err, nil, "")
}

// Drain ends every stream, now and from now on, with [api.ErrUnavailable].
func (p *Pipeline) Drain() { p.drain() }

// Run does the housekeeping until ctx ends, and then drains.
func (p *Pipeline) Run(ctx context.Context) error {
	for ticks := time.Tick(time.Minute); ; {
		select {
		case <-ctx.Done():
			p.Drain()
			return p.tokens.SaveUses(context.WithoutCancel(ctx))
		case <-ticks:
			if err := p.tidy(ctx); err != nil && ctx.Err() == nil {
				p.logger.Warn("housekeeping failed", "error", err)
			}
		}
	}
}

func (p *Pipeline) tidy(ctx context.Context) error {
	err := errors.Join(p.tokens.SaveUses(ctx), p.keys.Prune(ctx))
	if p.auditRetention > 0 {
		err = errors.Join(err, p.audit.Prune(ctx, time.Now().Add(-p.auditRetention)))
	}
	return err
}

// Declare returns what a caller may know of err: the error itself if it is
// common or op, which may be nil, declares it. Anything else is logged under
// the request id, a new one if that is empty, and becomes [api.ErrInternal] or,
// during an outage of the database, [api.ErrUnavailable].
func (p *Pipeline) Declare(ctx context.Context, err error, op *api.Contract, requestID string) *api.Error {
	if err == nil {
		return nil
	}
	op, requestID = cmp.Or(op, &api.Contract{}), cmp.Or(requestID, NewRequestID())
	problem, typed := errors.AsType[*api.Error](err)
	switch {
	case typed && slices.ContainsFunc(slices.Concat(api.CommonErrors, api.IdempotencyErrors, op.Errors), func(e *api.Error) bool { return e.Is(problem) }):
	case ctx.Err() != nil:
		problem = api.ErrUnavailable.With("the call was cancelled")
		p.logger.Debug("call cancelled", "operation", op.Name, "request", requestID, "error", err)
	case errors.Is(err, syscall.ENOSPC):
		problem = api.ErrUnavailable.With("the host's disk is full")
		p.logger.Warn("call failed", "operation", op.Name, "request", requestID, "error", err)
	case store.Outage(err):
		problem = api.ErrUnavailable.With("the database is unreachable or out of space")
		p.logger.Warn("call failed", "operation", op.Name, "request", requestID, "error", err)
	default:
		problem = api.ErrInternal
		p.logger.Error("call failed", "operation", op.Name, "request", requestID, "error", err)
	}
	identified := *problem
	identified.RequestID = requestID
	return &identified
}
