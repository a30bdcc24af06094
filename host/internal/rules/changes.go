package rules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
	"github.com/hookcell/hookcell/host/internal/units"
)

const (
	maxConfig     = units.MiB
	maxEventBytes = 256
)

// Add stores a new rule and starts it.
func (s *Service) Add(ctx context.Context, in api.RuleAddInput) (api.Rule, error) {
	rule := api.Rule{
		ID: in.ID, Status: cmp.Or(in.Status, api.RuleEnabled), Limits: in.Limits, AddedAt: time.Now(),
		Version: 1, Kind: in.Kind, Events: in.Events, Config: in.Config,
	}
	if !isEmpty(in.Grants) || loosens(in.Limits) {
		if err := operation.Require(ctx, api.ScopeRulesGrant); err != nil {
			return rule, err
		}
	}
	if err := cmp.Or(s.widen(&rule.Grants, in.Grants), s.checkLimits(rule.Limits), s.completeVersion(ctx, &rule.RuleVersion)); err != nil {
		return rule, err
	}
	release, err := s.admit(ctx, in.Module, &rule.RuleVersion)
	if err != nil {
		return rule, err
	}
	defer release()
	return s.change(ctx, in.ID, func(tx *store.Tx, revision int64) error {
		if _, err := getRule(ctx, tx, in.ID); err == nil {
			return api.ErrConflict.With("webhook rule %q is already registered", in.ID).Suggest("Use hookcell rules update to change it.")
		} else if !errors.Is(err, api.ErrNotFound) {
			return err
		}
		if s.Runtime.CompiledIn(in.ID) {
			return api.ErrConflict.With("webhook rule %q is already registered", in.ID).Suggest("It is compiled into the host: choose another id.")
		}
		if err := saveRule(ctx, tx, rule, revision); err != nil {
			return err
		}
		return insertVersion(ctx, tx, in.ID, rule.RuleVersion, in.Module)
	})
}

// Update makes a new version live.
func (s *Service) Update(ctx context.Context, in api.RuleUpdateInput) (api.Rule, error) {
	// Checked first so that a refused update compiles nothing.
	if rule, err := getRule(ctx, s.DB.Read(), in.ID); err != nil || mayChange(ctx, rule) != nil {
		return rule, cmp.Or(err, mayChange(ctx, rule))
	}
	var uploaded api.RuleVersion
	if in.Module != nil {
		release, err := s.admit(ctx, in.Module, &uploaded)
		if err != nil {
			return api.Rule{}, err
		}
		defer release()
	}
	return s.modify(ctx, in.ID, func(tx *store.Tx, rule *api.Rule) error {
		live := rule.RuleVersion
		next, err := s.Amend(ctx, live, in)
		if err := cmp.Or(mayChange(ctx, *rule), err); err != nil {
			return err
		}
		next.Digest, next.Size = cmp.Or(uploaded.Digest, live.Digest), cmp.Or(uploaded.Size, live.Size)
		if next.Kind == live.Kind && next.Digest == live.Digest && slices.Equal(next.Events, live.Events) && bytes.Equal(next.Config, live.Config) {
			return nil
		}
		if next.Version, err = store.One(ctx, tx, store.Value[int], `SELECT max(version) + 1 FROM rule_versions WHERE rule_id = $1`, in.ID); err != nil {
			return err
		}
		rule.RuleVersion = next
		return insertVersion(ctx, tx, in.ID, next, in.Module)
	})
}

// Amend returns the version that an update would make of live, leaving its
// number and module as they are. It stores nothing.
func (s *Service) Amend(ctx context.Context, live api.RuleVersion, in api.RuleUpdateInput) (api.RuleVersion, error) {
	if in.AllEvents && len(in.Events) > 0 {
		return live, api.ErrInvalid.With("give events or allEvents, not both")
	}
	next := live
	next.Kind = cmp.Or(in.Kind, live.Kind)
	if in.AllEvents || len(in.Events) > 0 {
		next.Events = in.Events
	}
	if in.Config != nil {
		next.Config = in.Config
	}
	err := s.completeVersion(ctx, &next)
	return next, err
}

// Rollback makes a stored version live.
func (s *Service) Rollback(ctx context.Context, in api.RuleRollbackInput) (api.Rule, error) {
	return s.modify(ctx, in.ID, func(tx *store.Tx, rule *api.Rule) (err error) {
		if err := mayChange(ctx, *rule); err != nil {
			return err
		}
		if in.To == 0 && rule.Version == 1 {
			return api.ErrConflict.With("rule %q is at its first version", in.ID).Suggest("Disable it, or name a version.")
		}
		rule.RuleVersion, err = getVersion(ctx, tx, in.ID, cmp.Or(in.To, rule.Version-1))
		return err
	})
}

func (s *Service) setStatus(status string) func(context.Context, api.RuleRef) (api.Rule, error) {
	return func(ctx context.Context, in api.RuleRef) (api.Rule, error) {
		return s.modify(ctx, in.ID, func(_ *store.Tx, rule *api.Rule) error {
			// Anyone who may write rules may stop one. Starting one puts its grants to use.
			starts := status != rule.Status && (status == api.RuleEnabled || rule.Status == api.RuleDisabled)
			if rule.Status = status; starts {
				return mayChange(ctx, *rule)
			}
			return nil
		})
	}
}

// Remove deletes a rule, and returns once this node has stopped it.
func (s *Service) Remove(ctx context.Context, in api.RuleRef) (api.None, error) {
	return api.None{}, s.write(ctx, func(tx *store.Tx, _ int64) error {
		if _, err := getRule(ctx, tx, in.ID); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM rules WHERE id = $1`, in.ID); err != nil {
			return err
		}
		return deleteUnusedModules(ctx, tx)
	})
}

// modify saves what edit makes of a stored rule.
func (s *Service) modify(ctx context.Context, id string, edit func(*store.Tx, *api.Rule) error) (api.Rule, error) {
	return s.change(ctx, id, func(tx *store.Tx, revision int64) error {
		rule, err := getRule(ctx, tx, id)
		if err == nil {
			err = edit(tx, &rule)
		}
		if err != nil {
			return err
		}
		return saveRule(ctx, tx, rule, revision)
	})
}

// change is write for a rule that exists afterwards, and returns it.
func (s *Service) change(ctx context.Context, id string, fn func(tx *store.Tx, revision int64) error) (rule api.Rule, err error) {
	err = s.write(ctx, func(tx *store.Tx, revision int64) error {
		if err = fn(tx, revision); err == nil {
			rule, err = getRule(ctx, tx, id)
		}
		return err
	})
	return s.describe(rule), err
}

// write commits a change, which is in force on this node when it returns.
func (s *Service) write(ctx context.Context, fn func(tx *store.Tx, revision int64) error) error {
	err := s.DB.Write(ctx, func(tx *store.Tx) error {
		revision, err := nextRevision(ctx, tx)
		if err != nil {
			return err
		}
		tx.Notify(Topic)
		return fn(tx, revision)
	})
	if err != nil {
		return err
	}
	if err := s.Sync(context.WithoutCancel(ctx)); err != nil {
		s.Logger.Warn("a rule's change is stored but not yet in force", "error", err)
	}
	return nil
}

// completeVersion checks a version, puts it in its stored form and signs it.
func (s *Service) completeVersion(ctx context.Context, v *api.RuleVersion) (err error) {
	if !slices.Contains(s.Kinds, v.Kind) {
		return api.ErrInvalid.With("unknown kind %q: the kinds are %s", v.Kind, strings.Join(s.Kinds, ", "))
	}
	for _, event := range v.Events {
		if event == "" || event != text.Line(event, maxEventBytes) || strings.Contains(event, ",") {
			return api.ErrInvalid.With("%q is not the name of one event", event)
		}
	}
	v.Events = slices.Compact(slices.Sorted(slices.Values(v.Events)))
	v.Author, v.CreatedAt = operation.Caller(ctx).Name, time.Now()
	v.Config, err = compactConfig(v.Config)
	return err
}

func compactConfig(config json.RawMessage) (json.RawMessage, error) {
	if config == nil {
		return json.RawMessage(`{}`), nil
	}
	if len(config) > int(maxConfig) {
		return nil, api.ErrTooLarge.With("config is larger than %s", maxConfig)
	}
	var compact bytes.Buffer
	if _, err := document.Parse(config); err != nil {
		return nil, api.ErrInvalid.With("config is %v", err)
	} else if err := json.Compact(&compact, config); err != nil || compact.Bytes()[0] != '{' {
		return nil, api.ErrInvalid.With("config must be a JSON object")
	}
	return compact.Bytes(), nil
}
