package sandbox

import (
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/internal/units"
)

// Limits that no config changes.
const (
	// MaxAnswerBytes also bounds a request to a capability.
	MaxAnswerBytes = 1 << 20
	// MaxLogBytes and MaxLogLines are how much of a call's log is kept.
	MaxLogBytes = 64 << 10
	MaxLogLines = 200

	maxLineBytes       = 4 << 10
	maxAnswerDepth     = 32
	maxPointerBytes    = 64 << 10
	maxStackBytes      = 8 << 20
	maxSnapshotBytes   = 64 << 20
	maxCapabilityCalls = 100
	maxCapabilityTime  = 30 * time.Second
)

// Limits is the config under limits.rule.
type Limits struct {
	// Timeout and Memory bound one call, and a module's initialisation.
	Timeout time.Duration `koanf:"timeout"`
	Memory  units.Bytes   `koanf:"memory"`
	// TotalMemory bounds all instances together, running or idle.
	TotalMemory units.Bytes `koanf:"totalMemory"`
	ModuleSize  units.Bytes `koanf:"moduleSize"`
	// CompileTime is processor time.
	CompileTime   time.Duration `koanf:"compileTime"`
	CompileMemory units.Bytes   `koanf:"compileMemory"`
}

// DefaultLimits are far above what rules in any supported language need.
func DefaultLimits() Limits {
	return Limits{
		Timeout:       2 * time.Second,
		Memory:        256 * units.MiB,
		TotalMemory:   units.GiB,
		ModuleSize:    32 * units.MiB,
		CompileTime:   time.Minute,
		CompileMemory: units.GiB,
	}
}

// MaxMemory is the most that one call can have, whatever its own limit says.
func (l Limits) MaxMemory() units.Bytes { return min(l.TotalMemory/2, 2*units.GiB) }

// Validate names the first key with a bad value.
func (l Limits) Validate() error {
	for _, limit := range []struct {
		key   string
		value int64
	}{
		{"timeout", int64(l.Timeout)}, {"memory", int64(l.Memory)}, {"totalMemory", int64(l.TotalMemory)},
		{"moduleSize", int64(l.ModuleSize)}, {"compileTime", int64(l.CompileTime)}, {"compileMemory", int64(l.CompileMemory)},
	} {
		if limit.value <= 0 {
			return fmt.Errorf("limits.rule.%s must be above zero", limit.key)
		}
	}
	if l.Memory > l.MaxMemory() {
		return fmt.Errorf("limits.rule.memory must be at most %s: half of limits.rule.totalMemory, up to 2 GiB", l.MaxMemory())
	}
	return nil
}
