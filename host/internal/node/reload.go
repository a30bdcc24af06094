package node

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/secret"
	"github.com/hookcell/hookcell/host/internal/session"
)

// current is the config in force, which callers must not change.
func (n *Node) current() *config.Config { return n.reloaded.Load() }

// Reload follows a new config as far as a running node can, or not at all if it
// is bad, and logs what it did. Calls must not overlap.
func (n *Node) Reload(load func() (config.Config, error)) {
	changes, err := n.reload(load)
	n.reloadFailed.Store(err != nil)
	if err != nil {
		n.log.Error("the config was not reloaded; the old one stays in force", "error", err)
		return
	}
	if len(changes.NeedRestart) > 0 {
		n.log.Warn("some changes to the config need a restart", "keys", strings.Join(changes.NeedRestart, ","))
	}
	n.log.Info("reloaded the config", "changed", strings.Join(changes.Applied, ","))
}

func (n *Node) reload(load func() (config.Config, error)) (config.Changes, error) {
	next, err := load()
	if err != nil {
		return config.Changes{}, err
	}
	c, changes, err := n.current().Reload(next)
	if err != nil {
		return changes, err
	}
	if err := n.prepareWorkspaces(c); err != nil {
		return changes, err
	}
	n.runner.Hide(c.PrivatePaths()...)
	if slices.Contains(changes.Applied, "sources") {
		if err := n.setSources(c); err != nil {
			return changes, err
		}
	}
	n.sessions.Configure(sessionConfig(c))
	n.log.SetLevel(hclog.LevelFromString(c.Log.Level))
	n.reloaded.Store(&c)
	return changes, nil
}

func sessionConfig(c config.Config) session.Config {
	return session.Config{Limits: c.Limits.Sessions, Presets: c.AgentPresets, Checker: c.Checker()}
}

func (n *Node) prepareWorkspaces(c config.Config) error {
	for _, root := range c.Workspaces.Roots {
		if root == c.DefaultWorkspaceRoot() {
			if err := os.MkdirAll(root, 0o700); err != nil {
				return fmt.Errorf("create the workspace root: %w", err)
			}
		} else if _, err := os.Stat(root); err != nil && !c.Ingress.Only {
			n.log.Warn("a workspace root cannot be used", "error", err)
		}
	}
	return nil
}

func (n *Node) setSources(c config.Config) error {
	for _, source := range c.Sources {
		if source.SecretFile == c.GeneratedSecretFile() {
			if err := secret.Generate(source.SecretFile); err != nil {
				return err
			}
		}
		n.secrets.Watch(source.Secret().Values)
	}
	return n.ingress.SetSources(c.Sources)
}
