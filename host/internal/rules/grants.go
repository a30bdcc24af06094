package rules

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/units"
)

const maxTimeout = 5 * time.Minute

// Grant adds to a rule's grants, or replaces them.
func (s *Service) Grant(ctx context.Context, in api.RuleGrantInput) (api.Rule, error) {
	if isEmpty(in.Grants) && !in.Replace {
		return api.Rule{}, api.ErrInvalid.With("name something to grant")
	}
	return s.modify(ctx, in.ID, func(_ *store.Tx, rule *api.Rule) error {
		if in.Replace {
			rule.Grants = api.Grants{}
		}
		return s.widen(&rule.Grants, in.Grants)
	})
}

// Revoke takes grants away. Naming one that the rule lacks is an error, since a
// typo would otherwise leave the real one in place.
func (s *Service) Revoke(ctx context.Context, in api.RuleRevokeInput) (api.Rule, error) {
	if isEmpty(in.Grants) {
		return api.Rule{}, api.ErrInvalid.With("name something to revoke")
	}
	in.Workspaces = cleanPaths(in.Workspaces)
	return s.modify(ctx, in.ID, func(_ *store.Tx, rule *api.Rule) error {
		held := lists(&rule.Grants)
		for i, revoked := range lists(&in.Grants) {
			for _, item := range *revoked {
				at := slices.Index(*held[i], item)
				if at < 0 {
					return api.ErrInvalid.With("rule %q has no such grant as %q", in.ID, item)
				}
				*held[i] = slices.Delete(*held[i], at, at+1)
			}
		}
		return nil
	})
}

// Limit changes a rule's own limits.
func (s *Service) Limit(ctx context.Context, in api.RuleLimitInput) (api.Rule, error) {
	return s.modify(ctx, in.ID, func(_ *store.Tx, rule *api.Rule) error {
		setIfGiven(&rule.Limits.Approval, in.Approval)
		setIfGiven(&rule.Limits.PerHour, in.PerHour)
		setIfGiven(&rule.Limits.Timeout, in.Timeout)
		setIfGiven(&rule.Limits.MemoryMiB, in.MemoryMiB)
		return s.checkLimits(rule.Limits)
	})
}

func setIfGiven[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (s *Service) checkLimits(limits api.RuleLimits) error {
	if time.Duration(limits.Timeout) > maxTimeout {
		return api.ErrInvalid.With("timeout must be at most %s", maxTimeout)
	}
	if most := s.Engine.Limits().MaxMemory(); units.Bytes(limits.MemoryMiB)*units.MiB > most {
		return api.ErrInvalid.With("memoryMiB must be at most %d, which is half of limits.rule.totalMemory", most/units.MiB)
	}
	if limits.PerHour < 0 {
		return api.ErrInvalid.With("perHour must not be negative")
	}
	return nil
}

// widen checks more and adds it to grants.
func (s *Service) widen(grants *api.Grants, more api.Grants) error {
	more.Workspaces = cleanPaths(more.Workspaces)
	for _, path := range more.Workspaces {
		if info, err := os.Stat(path); !filepath.IsAbs(path) || err != nil || !info.IsDir() {
			return api.ErrInvalid.With("workspace %q is not the absolute path of a directory on the host", path)
		}
	}
	if err := s.CheckGrants(more); err != nil {
		return api.ErrInvalid.With("%v", err)
	}
	added := lists(&more)
	for i, held := range lists(grants) {
		*held = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*held, *added[i]))))
	}
	return nil
}

// mayChange keeps whoever may only upload from borrowing a rule's grants.
func mayChange(ctx context.Context, rule api.Rule) error {
	if isEmpty(rule.Grants) && !loosens(rule.Limits) {
		return nil
	}
	return operation.Require(ctx, api.ScopeRulesGrant)
}

// loosens reports whether limits could allow more than the host's.
func loosens(limits api.RuleLimits) bool {
	limits.Approval = false
	return limits != api.RuleLimits{}
}

func isEmpty(grants api.Grants) bool {
	return !slices.ContainsFunc(lists(&grants), func(list *[]string) bool { return len(*list) > 0 })
}

// lists returns every field of grants, so that none can be forgotten.
func lists(grants *api.Grants) (all []*[]string) {
	for _, field := range reflect.ValueOf(grants).Elem().Fields() {
		all = append(all, field.Addr().Interface().(*[]string))
	}
	return all
}

func cleanPaths(paths []string) (clean []string) {
	for _, path := range paths {
		clean = append(clean, filepath.Clean(path))
	}
	return clean
}
