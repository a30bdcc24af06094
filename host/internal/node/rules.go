package node

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/deliveries"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/ingress"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/rules"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/sources"
)

func (n *Node) openRules(ctx context.Context) (err error) {
	c := n.config
	n.Engine, err = sandbox.New(ctx, sandbox.Options{CacheDir: filepath.Join(c.Data, "compiled"), Limits: c.Limits.Rule.Limits, Logger: n.log})
	if err != nil {
		return err
	}
	n.onClose(n.Engine.Close)
	options := journal.Options{DB: n.db, Node: n.member.ID(), Logger: n.log}
	if !n.db.Postgres() {
		options.Intake = c.Data
	}
	if n.journal, err = journal.Open(ctx, options); err != nil {
		return err
	}
	n.Runtime = dispatch.New(dispatch.Options{
		DB: n.db, Journal: n.journal, Forget: !c.Journal.Enabled, IngressOnly: c.Ingress.Only,
		CacheBytes: int(c.Limits.Rule.NullCache), CreateSessions: n.sessions.Create, Logger: n.log,
		Removed: func(ctx context.Context, id string) (bool, error) { return n.rules.Removed(ctx, id) },
	})
	n.onClose(func() error {
		n.Runtime.Close()
		return n.journal.Close()
	})
	capabilities, err := n.openCapabilities()
	if err != nil {
		return err
	}
	n.rules = rules.New(rules.Options{
		DB: n.db, Engine: n.Engine, Runtime: n.Runtime, Kinds: ruleKinds(),
		CheckGrants: n.checkGrants, Capabilities: capabilities, Logger: n.log,
	})
	if err := n.rules.Sync(ctx); err != nil {
		return fmt.Errorf("read the rules: %w", err)
	}
	n.background(n.rules.Run)
	n.background(n.Runtime.Run)
	n.pipeline.Add(n.rules.Operations()...)
	n.pipeline.Add((&deliveries.Service{DB: n.db, Journal: n.journal, Runtime: n.Runtime}).Operations()...)
	return nil
}

// ruleKinds lists the kinds of delivery that a rule can be added for.
func ruleKinds() []string { return append(sources.Kinds(), api.KindEntrypoint) }

// checkGrants catches a misspelt grant when it is given, and not when a
// delivery first needs it.
func (n *Node) checkGrants(grants api.Grants) error {
	checker := n.current().Checker()
	for _, list := range []struct {
		what           string
		granted, known []string
	}{
		{"agent preset", grants.Agents, slices.Sorted(maps.Keys(checker.Inbox))},
		{"repository", grants.Repositories, checker.Repositories},
		{"destination", grants.Destinations, checker.Destinations},
	} {
		for _, name := range list.granted {
			if !slices.Contains(list.known, name) {
				return fmt.Errorf("unknown %s %q; the host has [%s]", list.what, name, strings.Join(list.known, ", "))
			}
		}
	}
	return n.checkCapabilityGrants(grants)
}

func (n *Node) openIngress(context.Context) error {
	n.ingress = ingress.New(n.Runtime.Accept, n.config.Data, n.log)
	n.pipeline.Add(n.ingress.Operations()...)
	return n.setSources(n.config)
}
