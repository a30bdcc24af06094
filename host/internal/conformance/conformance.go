// Package conformance is the suite that every SDK passes. It consists of
// ordinary test cases for a rule that docs/sdks.md specifies.
package conformance

import (
	"context"
	"embed"

	"github.com/hookcell/hookcell/host/internal/ruletest"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

var (
	//go:embed cases.yaml
	suite []byte
	//go:embed payload.json
	payloads embed.FS
)

// Run drives an SDK's conformance rule through the suite.
func Run(ctx context.Context, module *sandbox.Module) ([]ruletest.Result, error) {
	cases, err := ruletest.Parse(suite)
	if err != nil {
		return nil, err
	}
	return ruletest.Runner{Module: module}.Run(ctx, cases, payloads.ReadFile)
}
