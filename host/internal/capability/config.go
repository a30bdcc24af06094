package capability

import (
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/internal/secret"
	"github.com/hookcell/hookcell/host/internal/units"
)

// Config is the config under capabilities.
type Config struct {
	State StateConfig `koanf:"state"`
	HTTP  HTTPConfig  `koanf:"http"`
}

// StateConfig is the config of the state capability.
type StateConfig struct {
	// Quota is how much one rule may keep.
	Quota units.Bytes `koanf:"quota"`
}

// HTTPConfig is the config of the http capability.
type HTTPConfig struct {
	// Timeout covers one request with its redirects and its body.
	Timeout      time.Duration `koanf:"timeout"`
	ResponseSize units.Bytes   `koanf:"responseSize"`
	Credentials  []Credential  `koanf:"credentials"`
}

// Credential is a header that the host adds to every request for one host.
type Credential struct {
	// Host is written as in a grant.
	Host string `koanf:"host"`
	// Header defaults to Authorization, and Prefix then to "Bearer ".
	Header     string `koanf:"header"`
	Prefix     string `koanf:"prefix"`
	SecretEnv  string `koanf:"secretEnv"`
	SecretFile string `koanf:"secretFile"`
}

// Secret returns where the header's value comes from.
func (c Credential) Secret() *secret.Source { return secret.New(c.SecretEnv, c.SecretFile) }

// DefaultConfig has no credentials.
func DefaultConfig() Config {
	return Config{
		State: StateConfig{Quota: 16 * units.MiB},
		HTTP:  HTTPConfig{Timeout: 10 * time.Second, ResponseSize: units.MiB},
	}
}

// Validate names the first key with a bad value.
func (c Config) Validate() error {
	switch {
	case c.State.Quota <= 0:
		return errors.New("capabilities.state.quota must be above zero")
	case c.HTTP.Timeout <= 0:
		return errors.New("capabilities.http.timeout must be above zero")
	case c.HTTP.ResponseSize <= 0:
		return errors.New("capabilities.http.responseSize must be above zero")
	}
	for i, credential := range c.HTTP.Credentials {
		if _, err := parseOrigin(credential.Host); err != nil {
			return fmt.Errorf("capabilities.http.credentials[%d].host: %w", i, err)
		}
		if (credential.SecretEnv == "") == (credential.SecretFile == "") {
			return fmt.Errorf("capabilities.http.credentials[%d] needs either secretEnv or secretFile", i)
		}
	}
	return nil
}
