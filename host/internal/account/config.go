package account

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/sources"
)

// defaultURLs has every kind of account. Gitea has no one home.
var defaultURLs = map[string]string{
	"github": "https://api.github.com",
	"gitlab": "https://gitlab.com/api/v4",
	"gitea":  "",
	"slack":  "https://slack.com/api",
}

// Config is one entry of the list accounts.
type Config struct {
	Name string `koanf:"name"`
	Kind string `koanf:"kind"`
	// Sources are those whose deliveries the account answers.
	Sources []string `koanf:"sources"`
	// URL is the root of the provider's API.
	URL       string `koanf:"url"`
	TokenEnv  string `koanf:"tokenEnv"`
	TokenFile string `koanf:"tokenFile"`
	// AppID and PrivateKeyFile make a GitHub App the account, in place of a token.
	AppID          int64  `koanf:"appId"`
	PrivateKeyFile string `koanf:"privateKeyFile"`
}

// Validate names the first key that is wrong.
func (c Config) Validate() error {
	defaultURL, known := defaultURLs[c.Kind]
	app := c.AppID != 0 || c.PrivateKeyFile != ""
	switch {
	case c.Name == "":
		return errors.New("name must not be empty")
	case !known:
		return fmt.Errorf("kind must be github, gitlab, gitea or slack, got %q", c.Kind)
	case app && c.Kind != "github":
		return fmt.Errorf("appId and privateKeyFile do not apply to kind %s", c.Kind)
	case app && (c.AppID <= 0 || c.PrivateKeyFile == "" || c.TokenEnv != "" || c.TokenFile != ""):
		return errors.New("a GitHub App needs both appId and privateKeyFile, and no token")
	case !app && (c.TokenEnv == "") == (c.TokenFile == ""):
		return errors.New("set one of tokenEnv and tokenFile")
	case c.URL != "" || defaultURL == "":
		return remote.CheckURL(c.URL)
	}
	return nil
}

// Validate checks every account, and what links it to sources and repositories.
func Validate(all []Config, endpoints []sources.Config, repositories []checkout.Repository) error {
	kinds, answered := map[string]string{}, map[string]bool{}
	for i, c := range all {
		if err := c.Validate(); err != nil {
			return fmt.Errorf("accounts[%d]: %w", i, err)
		}
		if kinds[c.Name] != "" {
			return fmt.Errorf("accounts[%d]: name %q is used twice", i, c.Name)
		}
		kinds[c.Name] = c.Kind
		for _, source := range c.Sources {
			if !slices.ContainsFunc(endpoints, func(s sources.Config) bool { return s.Source == source && s.Kind == c.Kind }) {
				return fmt.Errorf("accounts[%d]: sources: there is no %s source %q", i, c.Kind, source)
			}
			if answered[source] {
				return fmt.Errorf("accounts[%d]: sources: %q already has an account", i, source)
			}
			answered[source] = true
		}
	}
	for i, r := range repositories {
		switch kind := kinds[r.Account]; {
		case r.Account == "":
		case kind == "" || kind == "slack":
			return fmt.Errorf("repositories[%d]: account: there is no GitHub, GitLab or Gitea account %q", i, r.Account)
		case kind == "github" && !origin.ValidRepository(r.Name):
			return fmt.Errorf("repositories[%d]: name must be the repository's name on GitHub, such as acme/api, got %q", i, r.Name)
		}
	}
	return nil
}
