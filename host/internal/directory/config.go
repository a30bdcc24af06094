package directory

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// Config says how the service presents itself. All of it is public.
type Config struct {
	Identity `koanf:",squash"`
	// PublicURL is where callers reach the listener, with any base path. If
	// empty, each request's own origin is used.
	PublicURL string `koanf:"publicUrl"`
	Page      Page   `koanf:"page"`
}

// Identity is who the service says it is.
type Identity struct {
	Name        string `koanf:"name"`
	Description string `koanf:"description"`
	Version     string `koanf:"version"`
	Provider    struct {
		Organization string `koanf:"organization"`
		URL          string `koanf:"url"`
	} `koanf:"provider"`
}

// DefaultConfig has a neutral identity, and the page switched on.
func DefaultConfig() Config {
	return Config{
		Name: "hookcell", Description: "Agents that take work over HTTP and A2A.", Version: "1.0.0",
		Page: Page{Enabled: true, Preset: "dossier"},
	}
}

// Validate names the key that is wrong.
func (c Config) Validate() error {
	switch {
	case strings.TrimSpace(c.Name) == "":
		return errors.New("name must not be empty")
	case c.PublicURL != "" && (!isWebURL(c.PublicURL) || strings.HasSuffix(c.PublicURL, "/")):
		return fmt.Errorf("publicUrl must be like https://agents.example.com, with no slash at the end, got %q", c.PublicURL)
	case (c.Provider.Organization != "" || c.Provider.URL != "") && (c.Provider.Organization == "" || !isWebURL(c.Provider.URL)):
		return errors.New("provider needs both an organization and an http or https url")
	}
	return c.Page.validate()
}

func isWebURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil
}
