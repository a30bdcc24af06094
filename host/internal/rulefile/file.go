// Package rulefile keeps a server's rules as a file describes them.
package rulefile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
	"github.com/hookcell/hookcell/host/internal/yamljson"
)

// Rule is one entry of the file. What it leaves out has its default, whatever
// the server holds.
type Rule struct {
	ID string `yaml:"id"`
	// Module is a .wasm file or a project's folder, relative to the file.
	Module string         `yaml:"module"`
	Kind   string         `yaml:"kind"`
	Events []string       `yaml:"events"`
	Config yamljson.Value `yaml:"config"`
	Status string         `yaml:"status"`
	Grants api.Grants     `yaml:"grants"`
	Limits Limits         `yaml:"limits"`

	// Wasm is for the caller to fill in from Module.
	Wasm []byte `yaml:"-"`
}

// Limits is [api.RuleLimits] as the file spells it.
type Limits struct {
	Approval  bool         `yaml:"approval"`
	PerHour   int          `yaml:"perHour"`
	Timeout   api.Duration `yaml:"timeout"`
	MemoryMiB int          `yaml:"memoryMiB"`
}

func (l Limits) api() api.RuleLimits {
	return api.RuleLimits{Approval: l.Approval, PerHour: l.PerHour, Timeout: l.Timeout, MemoryMiB: l.MemoryMiB}
}

// File is the whole file.
type File struct {
	Rules []Rule `yaml:"rules"`
}

// Read checks a file, and makes its modules' paths independent of it.
func Read(path string) ([]Rule, error) {
	data, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file File
	if err := text.DecodeYAML(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// An emptied or cut-off file must not look like a wish to prune everything.
	if file.Rules == nil {
		return nil, fmt.Errorf(`%s lists no rules; write "rules: []" if that is meant`, path)
	}
	for i := range file.Rules {
		rule := &file.Rules[i]
		rule.Status = cmp.Or(rule.Status, api.RuleEnabled)
		if err := rule.validate(file.Rules[:i]); err != nil {
			return nil, fmt.Errorf("%s: rules[%d]: %w", path, i, err)
		}
		if !filepath.IsAbs(rule.Module) {
			rule.Module = filepath.Join(filepath.Dir(path), rule.Module)
		}
		for j, workspace := range rule.Grants.Workspaces {
			rule.Grants.Workspaces[j] = filepath.Clean(workspace)
		}
	}
	return file.Rules, nil
}

func (r *Rule) validate(earlier []Rule) error {
	switch {
	case r.ID == "" || r.Module == "" || r.Kind == "":
		return errors.New("id, module and kind are required")
	case slices.ContainsFunc(earlier, func(other Rule) bool { return other.ID == r.ID }):
		return fmt.Errorf("the id %q is used twice", r.ID)
	case statusOperations[r.Status].Contract == nil:
		return fmt.Errorf("status must be enabled, shadow or disabled, got %q", r.Status)
	case r.Config != nil && r.Config[0] != '{':
		return errors.New("config must be an object")
	}
	return nil
}
