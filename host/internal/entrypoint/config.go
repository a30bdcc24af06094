package entrypoint

import (
	"errors"
	"fmt"

	"github.com/hookcell/hookcell/host/internal/directory"
	"github.com/hookcell/hookcell/host/internal/rest"
)

// Config is the entrypoints section of the configuration.
type Config struct {
	rest.Listener    `koanf:",squash"`
	directory.Config `koanf:",squash"`
}

// DefaultConfig listens on loopback.
func DefaultConfig() Config {
	return Config{Listen: "127.0.0.1:3082", Config: directory.DefaultConfig()}
}

// Validate names the key that is wrong.
func (c Config) Validate() error {
	err := c.Config.Validate()
	if err != nil {
		err = fmt.Errorf("entrypoints.%w", err)
	}
	return errors.Join(c.Check("entrypoints"), err)
}
