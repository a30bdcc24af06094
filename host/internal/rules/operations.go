package rules

import (
	"context"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Operations returns the handlers of this package's operations.
func (s *Service) Operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(api.RulesAdd, s.Add),
		operation.Implement(api.RulesUpdate, s.Update),
		operation.Implement(api.RulesList, s.List),
		operation.Implement(api.RulesGet, s.Get),
		operation.Implement(api.RulesRemove, s.Remove),
		operation.Implement(api.RulesVersions, s.Versions),
		operation.Implement(api.RulesLogs, s.Logs),
		operation.Implement(api.RulesRollback, s.Rollback),
		operation.Implement(api.RulesEnable, s.setStatus(api.RuleEnabled)),
		operation.Implement(api.RulesShadow, s.setStatus(api.RuleShadow)),
		operation.Implement(api.RulesDisable, s.setStatus(api.RuleDisabled)),
		operation.Implement(api.RulesGrant, s.Grant),
		operation.Implement(api.RulesRevoke, s.Revoke),
		operation.Implement(api.RulesLimit, s.Limit),
	}
}

// List returns a page of rules in the order of their ids.
func (s *Service) List(ctx context.Context, in api.RuleListInput) (api.Page[api.Rule], error) {
	rules, err := store.All(ctx, s.DB.Read(), scanRule, selectRules+` WHERE r.id > $1 AND $2 IN ('', r.status) ORDER BY r.id LIMIT $3`,
		text.Storable(in.Cursor), in.Status, in.Size()+1)
	for i := range rules {
		rules[i] = s.describe(rules[i])
	}
	return api.NewPage(in.PageInput, rules, func(r api.Rule) string { return r.ID }), err
}

// Get returns one rule.
func (s *Service) Get(ctx context.Context, in api.RuleRef) (api.Rule, error) {
	rule, err := getRule(ctx, s.DB.Read(), in.ID)
	return s.describe(rule), err
}

// Versions returns the versions that a rule can be rolled back to.
func (s *Service) Versions(ctx context.Context, in api.RuleRef) (page api.Page[api.RuleVersion], err error) {
	if _, err = getRule(ctx, s.DB.Read(), in.ID); err == nil {
		page.Items, err = store.All(ctx, s.DB.Read(), scanVersion, selectVersions+` ORDER BY v.version DESC`, in.ID)
	}
	return page, err
}

// Logs returns what the rule has lately logged on this node.
func (s *Service) Logs(ctx context.Context, in api.RuleRef) (page api.Page[api.RuleLog], err error) {
	if active := s.find(in.ID); active != nil {
		page.Items = active.Logs()
	}
	_, err = getRule(ctx, s.DB.Read(), in.ID)
	return page, err
}

// describe adds what only this node knows of a rule.
func (s *Service) describe(rule api.Rule) api.Rule {
	if len(rule.Grants.Agents) > 0 && len(rule.Grants.Workspaces)+len(rule.Grants.Repositories) == 0 {
		rule.Warning = "an agent works only where it is granted: run hookcell rules grant " + rule.ID + " --workspace DIR"
	}
	if active := s.find(rule.ID); active != nil {
		rule.Stats = new(active.Stats())
		if err := active.module.failure.Load(); err != nil {
			rule.Warning = "its deliveries are waiting, because the module does not load: " + (*err).Error()
		}
	}
	return rule
}
