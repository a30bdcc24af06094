package ruletest

import (
	"context"
	"fmt"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// Runner runs cases against one module.
type Runner struct {
	Module *sandbox.Module
	// Checker, if set, also checks presets, grants and folders.
	Checker *answer.Checker
}

// Result is how a case went. It passed if there are no problems.
type Result struct {
	Name     string     `json:"name"`
	Passed   bool       `json:"passed"`
	Problems []string   `json:"problems,omitempty"`
	Run      api.DryRun `json:"run"`
}

// Run runs cases in order, and finds their payload files with readFile. An
// error means that a case could not be run at all.
func (r Runner) Run(ctx context.Context, cases []Case, readFile func(name string) ([]byte, error)) (results []Result, _ error) {
	for _, c := range cases {
		result, err := r.runCase(ctx, c, readFile)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		results = append(results, result)
	}
	return results, nil
}

func (r Runner) runCase(ctx context.Context, c Case, readFile func(string) ([]byte, error)) (Result, error) {
	payload, err := c.payload(readFile)
	if err != nil {
		return Result{}, err
	}
	rule := dryrun.Rule{ID: "ID", Module: r.Module, Checker: r.Checker}
	if rule.Call.Config, err = document.Parse(c.Config.Or("{}")); err != nil {
		return Result{}, fmt.Errorf("config is %w", err)
	}
	if c.Grants != nil {
		rule.Grants = *c.Grants
	}
	delivery := abi.Delivery{Kind: c.Kind, Source: c.Source, DeliveryID: c.DeliveryID, ReceivedAt: c.ReceivedAt, Event: abi.Event{Name: c.Event}}
	unused := dryrun.Fixtures(c.Calls)
	run, err := rule.Trace(ctx, document.New(delivery, payload), &unused)
	problems := c.Expect.unmet(run)
	if len(unused) > 0 {
		problems = append(problems, fmt.Sprintf("the rule did not make call %d, to %s", len(c.Calls)-len(unused)+1, unused[0].Name))
	}
	return Result{Name: c.Name, Passed: len(problems) == 0, Problems: problems, Run: run}, err
}
