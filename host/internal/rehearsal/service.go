// Package rehearsal runs rules on stored deliveries with no effect, to explain
// what happened and to show what a change would do.
package rehearsal

import (
	"context"
	"errors"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/rules"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// Service explains deliveries and backtests rules.
type Service struct {
	Journal *journal.Journal
	Rules   *rules.Service
	Engine  *sandbox.Engine
	// Checker returns that of the config in force.
	Checker func() *answer.Checker
}

// Operations returns the handlers of this package's operations.
func (s *Service) Operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(api.DeliveriesExplain, s.Explain),
		operation.ImplementStream(api.RulesBacktest, s.Backtest),
	}
}

// load readies a rule for dry runs, with wasm in place of its stored module
// unless that is nil. The caller closes the module.
func (s *Service) load(ctx context.Context, rule api.Rule, wasm []byte) (*dryrun.Rule, error) {
	call, err := rules.NewCall(rule)
	if err != nil {
		return nil, err
	}
	var module *sandbox.Module
	if wasm == nil {
		module, err = s.Rules.Load(ctx, rule.Digest)
	} else {
		module, err = s.Engine.Load(ctx, wasm)
	}
	if bad, ok := errors.AsType[*sandbox.ModuleError](err); ok {
		err = api.ErrBadModule.With("%v", bad)
	}
	if err != nil {
		return nil, err
	}
	return &dryrun.Rule{ID: rule.ID, Module: module, Call: call, Events: rule.Events, Checker: s.Checker(), Grants: rule.Grants}, nil
}
