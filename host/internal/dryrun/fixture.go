package dryrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/capability"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/yamljson"
)

// Fixture stands in for one use of a capability.
type Fixture struct {
	Name string `yaml:"name"`
	// Request, if given, holds fields that the rule's request must have.
	Request yamljson.Value `yaml:"request,omitempty"`
	// The rule gets NotGranted, else Error, else Result.
	Result     yamljson.Value `yaml:"result,omitempty"`
	Error      string         `yaml:"error,omitempty"`
	NotGranted bool           `yaml:"notGranted,omitempty"`
}

// Fixtures are used up in order. What remains after a run was never called.
type Fixtures []Fixture

var errNoFixture = errors.New("a dry run uses no capability")

func (f *Fixtures) answer(name string, request json.RawMessage) (json.RawMessage, error) {
	if f == nil || len(*f) == 0 {
		return nil, errNoFixture
	}
	next := (*f)[0]
	if next.Name != name {
		return nil, fmt.Errorf("the next fixture is for %s", next.Name)
	}
	if problems := Flatten(request).Lacks("request", Flatten(next.Request)); next.Request != nil && problems != nil {
		return nil, errors.New(strings.Join(problems, "; "))
	}
	*f = (*f)[1:]
	switch {
	case next.NotGranted:
		return nil, notGranted(name)
	case next.Error != "":
		return nil, errors.New(next.Error)
	}
	return next.Result.Or("null"), nil
}

func notGranted(name string) error {
	return fmt.Errorf("the capability %q is %w", name, sandbox.ErrNotGranted)
}

// capabilities records each call in run.
func (r *Rule) capabilities(fixtures *Fixtures, run *api.DryRun) sandbox.Capabilities {
	return func(_ context.Context, _ *document.Document, name string, request json.RawMessage) (result json.RawMessage, err error) {
		if r.Checker != nil && !capability.Granted(r.Grants.Capabilities, name) {
			err = notGranted(name)
		} else {
			result, err = fixtures.answer(name, request)
			run.Inexact = true
		}
		call := api.CapabilityCall{Name: name, Request: excerpt(request)}
		if err != nil {
			call.Error = err.Error()
		}
		run.Calls = append(run.Calls, call)
		return result, err
	}
}
