// Package rules stores uploaded rules with their versions and grants, and keeps
// this node's runtime in step with what is stored.
package rules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/units"
)

// Topic is notified when a rule changes.
const Topic = "rules"

// A rule with capabilities may wait on the network, so its calls overlap.
const parallelCalls = 4

// Options is what a service works with.
type Options struct {
	DB      *store.DB
	Engine  *sandbox.Engine
	Runtime *dispatch.Runtime
	// Kinds are those that a rule may handle.
	Kinds []string
	// CheckGrants names a grant that refers to nothing in the host's config.
	CheckGrants func(api.Grants) error
	// Capabilities returns nil for a rule that is granted none.
	Capabilities func(ruleID string, grants api.Grants) sandbox.Capabilities
	Logger       hclog.Logger
}

// Service manages the uploaded rules. It is safe for concurrent use.
type Service struct {
	Options

	// syncing guards the fields below it. Writing active also takes mu.
	syncing  sync.Mutex
	revision int64
	modules  map[string]*module

	mu     sync.RWMutex
	active map[string]*activeRule
}

// activeRule is a rule that is registered with the runtime.
type activeRule struct {
	*dispatch.Registration
	addedAt time.Time
	module  *module
}

// New returns a service that has not yet read the stored rules.
func New(options Options) *Service {
	return &Service{Options: options, modules: map[string]*module{}, active: map[string]*activeRule{}}
}

// Run loads the rules' modules, and follows other nodes' changes, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	changed, stop := s.DB.Watch(Topic)
	defer stop()
	// Compiling takes seconds, which the next change must not wait for.
	synced := make(chan struct{}, 1)
	var loading sync.WaitGroup
	defer loading.Wait()
	defer close(synced)
	loading.Go(func() {
		for range synced {
			s.preload(ctx)
		}
	})
	for failing := false; ; {
		var retry <-chan time.Time
		err := s.Sync(ctx)
		if err != nil && ctx.Err() == nil {
			retry = time.After(time.Second)
			if !failing {
				s.Logger.Warn("cannot read the rules, and will try again", "error", err)
			}
		}
		failing = err != nil
		select {
		case synced <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return nil
		}
	}
}

// Sync brings the runtime up to date with the stored rules. It loads no module:
// a rule's deliveries wait for that in its lane.
func (s *Service) Sync(ctx context.Context) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	revision, err := store.One(ctx, s.DB.Read(), store.Value[int64], `SELECT revision FROM rules_head`)
	if err != nil || revision == s.revision || s.Runtime.IngressOnly {
		return err
	}
	changed, err := store.All(ctx, s.DB.Read(), scanRule, selectRules+` WHERE r.revision > $1`, s.revision)
	if err != nil {
		return err
	}
	ids, err := store.All(ctx, s.DB.Read(), store.Value[string], `SELECT id FROM rules`)
	if err != nil {
		return err
	}
	for _, rule := range changed {
		if err := s.apply(rule); err != nil {
			s.Logger.Error("a stored rule cannot run", "rule", rule.ID, "error", err)
		}
	}
	removed := maps.Clone(s.active)
	for _, id := range ids {
		delete(removed, id)
	}
	for id, active := range removed {
		active.Dispose()
		s.setActive(id, nil)
	}
	s.revision = revision
	s.closeUnusedModules()
	// So that the removed rules' deliveries read as done from now on.
	return s.Runtime.Journal.Flush()
}

func (s *Service) apply(rule api.Rule) error {
	active := s.active[rule.ID]
	if active != nil && (rule.Status == api.RuleDisabled || !active.addedAt.Equal(rule.AddedAt)) {
		if active.addedAt.Equal(rule.AddedAt) {
			active.Pause()
		} else {
			active.Dispose()
		}
		active = nil
		s.setActive(rule.ID, nil)
	}
	if rule.Status == api.RuleDisabled {
		return nil
	}
	next := &activeRule{addedAt: rule.AddedAt, module: s.module(rule.Digest)}
	runnable, err := s.runnable(rule, next.module)
	if err != nil {
		return err
	}
	if active != nil {
		next.Registration = active.Registration
		next.Replace(runnable)
	} else if next.Registration, err = s.Runtime.Register(runnable); err != nil {
		return err
	}
	s.setActive(rule.ID, next)
	return nil
}

func (s *Service) runnable(rule api.Rule, module *module) (dispatch.Rule, error) {
	call, err := NewCall(rule)
	if err != nil {
		return dispatch.Rule{}, err
	}
	call.Capabilities = s.Capabilities(rule.ID, rule.Grants)
	runnable := dispatch.Rule{
		ID: rule.ID, Version: rule.Version, Events: rule.Events,
		Kind: rule.Kind, Shadow: rule.Status == api.RuleShadow, Grants: rule.Grants, Policy: rule.Limits.RulePolicy,
		Run: func(ctx context.Context, doc *document.Document, trace *sandbox.Trace) (sandbox.Result, error) {
			loaded, err := module.load(ctx)
			if err != nil {
				return sandbox.Result{}, err
			}
			call := call
			call.Document, call.Trace = doc, trace
			return loaded.Run(ctx, call)
		},
	}
	if call.Capabilities != nil {
		runnable.Parallel = parallelCalls
	}
	return runnable, nil
}

// NewCall returns a call with a rule's config and limits, but no document or capability.
func NewCall(rule api.Rule) (sandbox.Call, error) {
	config, err := document.Parse(rule.Config)
	if err != nil {
		return sandbox.Call{}, fmt.Errorf("config is %w", err)
	}
	return sandbox.Call{Config: config, Timeout: time.Duration(rule.Limits.Timeout), Memory: units.Bytes(rule.Limits.MemoryMiB) * units.MiB}, nil
}

func (s *Service) find(id string) *activeRule {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.active[id]
}

func (s *Service) setActive(id string, active *activeRule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active[id] = active; active == nil {
		delete(s.active, id)
	}
}

// preload spares the first delivery the wait for its rules' modules.
func (s *Service) preload(ctx context.Context) {
	s.syncing.Lock()
	modules := slices.Collect(maps.Values(s.modules))
	s.syncing.Unlock()
	for _, m := range modules {
		if m.failure.Load() != nil {
			continue // each call tries again
		}
		if _, err := m.load(ctx); err != nil && m.failure.Load() != nil {
			s.Logger.Error("a stored module does not load; its rules' deliveries will wait", "digest", m.digest, "error", err)
		}
	}
}
