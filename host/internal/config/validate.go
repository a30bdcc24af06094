package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/reply"
	"github.com/hookcell/hookcell/host/internal/rest"
	"github.com/hookcell/hookcell/host/internal/sources"
)

func (c Config) validate() error {
	switch {
	case c.Database != "" && !strings.HasPrefix(c.Database, "postgres://") && !strings.HasPrefix(c.Database, "postgresql://"):
		return errors.New("database must be empty for SQLite, or a postgres:// URL")
	case hclog.LevelFromString(c.Log.Level) == hclog.NoLevel:
		return fmt.Errorf("log.level must be debug, info, warn or error, got %q", c.Log.Level)
	case c.Log.Format != "text" && c.Log.Format != "json":
		return fmt.Errorf("log.format must be text or json, got %q", c.Log.Format)
	case c.Ingress.Only && (c.Database == "" || !c.Journal.Enabled):
		return errors.New("ingress.only needs the journal, and a PostgreSQL database that other nodes share")
	case (c.DefaultModel.Provider == "") != (c.DefaultModel.Model == ""):
		return errors.New("defaultModel needs both provider and model")
	case c.DefaultModel.MaxTokens < 0:
		return errors.New("defaultModel.maxTokens must not be negative")
	case c.Limits.Rule.NullCache < 0:
		return errors.New("limits.rule.nullCache must not be negative")
	}
	for _, name := range slices.Sorted(maps.Keys(c.AgentPresets)) {
		if err := c.AgentPresets[name].Validate(); err != nil {
			return under("agentPresets."+name, err)
		}
	}
	for i, repository := range c.Repositories {
		if err := repository.Validate(); err != nil {
			return under(fmt.Sprintf("repositories[%d]", i), err)
		}
		if slices.ContainsFunc(c.Repositories[:i], func(r checkout.Repository) bool { return r.Name == repository.Name }) {
			return fmt.Errorf("repositories[%d]: the name %q is used twice", i, repository.Name)
		}
	}
	return cmp.Or(
		rest.Listener{Listen: c.Ingress.Listen}.Check("ingress"),
		c.Admin.Validate(),
		c.Entrypoints.Validate(),
		under("ingress.tls", c.Ingress.TLS.Validate()),
		under("admin.tls", c.Admin.TLS.Validate()),
		under("entrypoints.tls", c.Entrypoints.TLS.Validate()),
		under("retention", c.Retention.Validate()),
		sources.Validate(c.Sources),
		account.Validate(c.Accounts, c.Sources, c.Repositories),
		reply.ValidateDestinations(c.Destinations, c.Accounts),
		under("capabilities", c.Capabilities.Validate()),
		under("limits.rule", c.Limits.Rule.Validate()),
		under("limits.sessions", c.Limits.Sessions.Validate()),
		under("limits.threads", c.Limits.Threads.Validate()),
	)
}

// under completes an error that names a key relative to its section.
func under(section string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), section) {
		return err
	}
	return fmt.Errorf("%s: %w", section, err)
}
