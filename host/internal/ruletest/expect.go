package ruletest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/yamljson"
)

// Expectation is what must hold of a run. Unless it gives Error, the rule must
// neither fail nor be refused.
type Expectation struct {
	// Answer is null, or fields that the answer must have; others are ignored.
	// Only a node tells a null from a missing key.
	Answer yaml.Node `yaml:"answer,omitempty"`
	// Contains maps pointers into the answer to text that must occur there.
	Contains map[string]string `yaml:"contains,omitempty"`
	// Error must occur in the rule's failure, or in its answer's refusal.
	Error *string `yaml:"error,omitempty"`
	// Logs must each occur in some line of the rule's log.
	Logs []string `yaml:"logs,omitempty"`

	answer yamljson.Value
}

func (e *Expectation) validate() (err error) {
	if !e.Answer.IsZero() {
		if e.answer, err = yamljson.FromNode(&e.Answer); err != nil {
			return err
		}
		if e.answer[0] != '{' && string(e.answer) != "null" {
			return errors.New("expect.answer must be null or an object")
		}
	}
	if e.answer == nil && len(e.Contains) == 0 && e.Error == nil && len(e.Logs) == 0 {
		return errors.New("expect needs answer, contains, error or logs")
	}
	return nil
}

// unmet says how a run falls short.
func (e *Expectation) unmet(run api.DryRun) (problems []string) {
	problem := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	switch failed := run.Status.Failed(); {
	case e.Error == nil && failed:
		return []string{fmt.Sprintf("%s: %s", run.Status, run.Reason)}
	case e.Error != nil && !failed:
		problem("there was no error, want one with %q", *e.Error)
	case e.Error != nil && !strings.Contains(run.Reason, *e.Error):
		problem("the error is %q, want one with %q", run.Reason, *e.Error)
	}
	got := dryrun.Flatten(run.Answer)
	if e.answer != nil {
		problems = append(problems, got.Lacks("answer", dryrun.Flatten(e.answer))...)
	}
	for _, pointer := range slices.Sorted(maps.Keys(e.Contains)) {
		if text, _ := got[pointer].(string); !strings.Contains(text, e.Contains[pointer]) || got[pointer] == nil {
			problem("answer%s is %s, want it to contain %q", pointer, got.Show(pointer), e.Contains[pointer])
		}
	}
	for _, want := range e.Logs {
		if !slices.ContainsFunc(run.Logs, func(line string) bool { return strings.Contains(line, want) }) {
			problem("no log line contains %q", want)
		}
	}
	return problems
}
