// Package config reads the host's configuration. Each section's type, defaults
// and checks belong to the package that uses it; this one puts them together.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/admin"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/capability"
	"github.com/hookcell/hookcell/host/internal/certificate"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/entrypoint"
	"github.com/hookcell/hookcell/host/internal/reply"
	"github.com/hookcell/hookcell/host/internal/retention"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/sources"
	"github.com/hookcell/hookcell/host/internal/units"
)

// The default source takes its secret from this variable if it is set.
const defaultSecretEnv = "GITHUB_WEBHOOK_SECRET"

// SecretFile, in the data folder, holds the secret that is made for the default source.
const SecretFile = "github-secret"

// Config is the whole configuration. docs/configuration.md describes each key.
type Config struct {
	// File is where it was read from, if anywhere.
	File string `koanf:"-"`

	// Data and the workspace roots are absolute.
	Data         string                  `koanf:"data"`
	Database     string                  `koanf:"database"`
	Log          Log                     `koanf:"log"`
	Ingress      Ingress                 `koanf:"ingress"`
	Admin        Admin                   `koanf:"admin"`
	Entrypoints  Entrypoints             `koanf:"entrypoints"`
	Journal      Journal                 `koanf:"journal"`
	Sources      []sources.Config        `koanf:"sources"`
	Workspaces   Workspaces              `koanf:"workspaces"`
	DefaultModel api.Model               `koanf:"defaultModel"`
	AgentPresets map[string]agent.Preset `koanf:"agentPresets"`
	Repositories []checkout.Repository   `koanf:"repositories"`
	Accounts     []account.Config        `koanf:"accounts"`
	Destinations []reply.Destination     `koanf:"destinations"`
	Capabilities capability.Config       `koanf:"capabilities"`
	Limits       Limits                  `koanf:"limits"`
	Retention    retention.Config        `koanf:"retention"`
}

// Log is the section log.
type Log struct {
	Level string `koanf:"level"`
	// Format is text or json.
	Format string `koanf:"format"`
}

// Ingress is the section ingress.
type Ingress struct {
	Listen string `koanf:"listen"`
	// Only makes a node of a cluster journal deliveries and run nothing.
	Only bool              `koanf:"only"`
	TLS  certificate.Files `koanf:"tls"`
}

// Admin is the section admin.
type Admin struct {
	admin.Config `koanf:",squash"`
	TLS          certificate.Files `koanf:"tls"`
}

// Entrypoints is the section entrypoints.
type Entrypoints struct {
	entrypoint.Config `koanf:",squash"`
	TLS               certificate.Files `koanf:"tls"`
}

// Journal is the section journal.
type Journal struct {
	Enabled bool `koanf:"enabled"`
}

// Workspaces is the section workspaces.
type Workspaces struct {
	Roots []string `koanf:"roots"`
}

// Limits is the section limits.
type Limits struct {
	Rule     RuleLimits     `koanf:"rule"`
	Sessions session.Limits `koanf:"sessions"`
	Threads  reply.Limits   `koanf:"threads"`
}

// RuleLimits is the section limits.rule.
type RuleLimits struct {
	sandbox.Limits `koanf:",squash"`
	// NullCache bounds the null answers remembered for each rule. Zero turns that off.
	NullCache units.Bytes `koanf:"nullCache"`
}

// defaults leaves out lists, into which the decoder would merge the file's.
func defaults() Config {
	return Config{
		Data:         "data",
		Log:          Log{Level: "info", Format: "text"},
		Ingress:      Ingress{Listen: "127.0.0.1:3081"},
		Admin:        Admin{Config: admin.DefaultConfig()},
		Entrypoints:  Entrypoints{Config: entrypoint.DefaultConfig()},
		Journal:      Journal{Enabled: true},
		AgentPresets: agent.DefaultPresets(),
		Capabilities: capability.DefaultConfig(),
		Retention:    retention.DefaultConfig(),
		Limits: Limits{
			Rule:     RuleLimits{Limits: sandbox.DefaultLimits(), NullCache: 512 * units.KiB},
			Sessions: session.DefaultLimits(),
			Threads:  reply.DefaultLimits(),
		},
	}
}

// GeneratedSecretFile is where the default source's secret is made, if it has no other.
func (c Config) GeneratedSecretFile() string { return filepath.Join(c.Data, SecretFile) }

// DefaultWorkspaceRoot is the root that is made if none is configured.
func (c Config) DefaultWorkspaceRoot() string { return filepath.Join(c.Data, "workspaces") }

// complete fills in the defaults that depend on other keys.
func (c *Config) complete() (err error) {
	if strings.TrimSpace(c.Data) == "" {
		return errors.New("data must name a folder")
	}
	if c.Data, err = filepath.Abs(c.Data); err != nil {
		return err
	}
	if c.Sources == nil {
		source := sources.Config{Source: "primary-github", Kind: "github", Path: "/github", SecretEnv: defaultSecretEnv}
		if os.Getenv(defaultSecretEnv) == "" {
			source.SecretEnv, source.SecretFile = "", c.GeneratedSecretFile()
		}
		c.Sources = []sources.Config{source}
	}
	if c.Workspaces.Roots == nil {
		c.Workspaces.Roots = []string{c.DefaultWorkspaceRoot()}
	}
	for i, root := range c.Workspaces.Roots {
		if strings.TrimSpace(root) == "" {
			return fmt.Errorf("workspaces.roots[%d] must name a folder", i)
		}
		if c.Workspaces.Roots[i], err = filepath.Abs(root); err != nil {
			return err
		}
	}
	return nil
}

// Checker judges rules' answers by this configuration.
func (c Config) Checker() *answer.Checker {
	checker := &answer.Checker{Inbox: map[string]bool{}, Roots: c.Workspaces.Roots, DefaultModel: c.DefaultModel}
	for name, preset := range c.AgentPresets {
		checker.Inbox[name] = preset.Type == agent.TypeInbox
	}
	for _, repository := range c.Repositories {
		checker.Repositories = append(checker.Repositories, repository.Name)
	}
	for _, destination := range c.Destinations {
		checker.Destinations = append(checker.Destinations, destination.Name)
	}
	return checker
}

// PrivatePaths lists what no agent may read.
func (c Config) PrivatePaths() []string {
	paths := []string{c.Data, c.File, c.Ingress.TLS.KeyFile, c.Admin.TLS.KeyFile, c.Entrypoints.TLS.KeyFile}
	for _, source := range c.Sources {
		paths = append(paths, source.SecretFile)
	}
	for _, a := range c.Accounts {
		paths = append(paths, a.TokenFile, a.PrivateKeyFile)
	}
	for _, destination := range c.Destinations {
		paths = append(paths, destination.SecretFile)
	}
	for _, credential := range c.Capabilities.HTTP.Credentials {
		paths = append(paths, credential.SecretFile)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
