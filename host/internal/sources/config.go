// Package sources turns an entry of the config's "sources" into its adapter.
package sources

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/internal/secret"
	"github.com/hookcell/hookcell/host/internal/text"
	"github.com/hookcell/hookcell/host/internal/units"
)

const (
	// DefaultMaxBodyBytes is above the 25 MB that GitHub and GitLab send at most.
	DefaultMaxBodyBytes = 25 * units.MiB
	largestBody         = 512 * units.MiB
)

// Config is one webhook endpoint.
type Config struct {
	Source     string `koanf:"source"`
	Kind       string `koanf:"kind"`
	Path       string `koanf:"path"`
	SecretEnv  string `koanf:"secretEnv"`
	SecretFile string `koanf:"secretFile"`
	// MaxBodyBytes is nil for [DefaultMaxBodyBytes].
	MaxBodyBytes *units.Bytes `koanf:"maxBodyBytes"`

	// Only some kinds take the following; see [generic.Options].
	Scheme          string        `koanf:"scheme"`
	Header          string        `koanf:"header"`
	Prefix          string        `koanf:"prefix"`
	Encoding        string        `koanf:"encoding"`
	TimestampHeader string        `koanf:"timestampHeader"`
	Tolerance       time.Duration `koanf:"tolerance"`
	Event           string        `koanf:"event"`
	DeliveryID      string        `koanf:"deliveryId"`
}

// BodyLimit is the size of the largest body the source accepts.
func (c Config) BodyLimit() int64 {
	if c.MaxBodyBytes == nil {
		return int64(DefaultMaxBodyBytes)
	}
	return int64(*c.MaxBodyBytes)
}

// Secret opens the source's secret.
func (c Config) Secret() *secret.Source { return secret.New(c.SecretEnv, c.SecretFile) }

// Validate names the first key that is wrong.
func (c Config) Validate() error {
	_, err := c.Adapter()
	switch {
	case c.Source == "" || c.Source != text.Line(c.Source, adapters.MaxNameBytes):
		return errors.New("source must be a non-empty trimmed string")
	case !isRoute(c.Path):
		return errors.New("path must be an absolute non-root pathname without a trailing slash, query, or fragment")
	case (c.SecretEnv == "") == (c.SecretFile == ""):
		return errors.New("set one of secretEnv and secretFile")
	case c.BodyLimit() < 1 || c.BodyLimit() > int64(largestBody):
		return fmt.Errorf("maxBodyBytes must be from 1 to %s", largestBody)
	case c.Tolerance < 0:
		return errors.New("tolerance must not be negative")
	}
	return err
}

func isRoute(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasSuffix(path, "/") && !strings.ContainsAny(path, "?#")
}

// Validate checks every source, and that no two share a name or a path.
func Validate(all []Config) error {
	names, paths := map[string]bool{}, map[string]bool{}
	for i, c := range all {
		err := c.Validate()
		if names[c.Source] {
			err = cmp.Or(err, fmt.Errorf("source %q is used twice", c.Source))
		}
		if paths[c.Path] {
			err = cmp.Or(err, fmt.Errorf("path %q is used twice", c.Path))
		}
		if err != nil {
			return fmt.Errorf("sources[%d]: %w", i, err)
		}
		names[c.Source], paths[c.Path] = true, true
	}
	return nil
}
