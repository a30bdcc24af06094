package admin

import (
	"errors"
	"time"

	"github.com/hookcell/hookcell/host/internal/rest"
)

// Config is the admin section of the configuration.
type Config struct {
	rest.Listener `koanf:",squash"`
	// AuditRetention is how long audit entries are kept; zero is for ever.
	AuditRetention time.Duration `koanf:"auditRetention"`
}

// DefaultConfig listens on loopback and keeps a year of audit entries.
func DefaultConfig() Config {
	return Config{Listen: "127.0.0.1:3080", AuditRetention: 365 * 24 * time.Hour}
}

// Validate names the key that is wrong.
func (c Config) Validate() error {
	if c.AuditRetention < 0 {
		return errors.New("admin.auditRetention must not be negative")
	}
	return c.Check("admin")
}
