package agent

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The preset types.
const (
	// TypeInbox starts nothing: the session waits for someone to claim it.
	TypeInbox = "inbox"
	// TypeExec gives a command the prompt on stdin and takes its stdout.
	TypeExec = "exec"
	// TypeACP drives a program that speaks the Agent Client Protocol.
	TypeACP = "acp"
)

// Preset is one entry of agentPresets.
type Preset struct {
	Type string `koanf:"type"`
	// Agent picks ready-made settings: claude, codex, gemini or opencode. It
	// is inferred when Command names one of their programs.
	Agent string `koanf:"agent"`
	// Command is the program and its arguments. No shell reads it.
	Command []string `koanf:"command"`
	// Env lists variables to pass from the host as NAME, or to set as NAME=value.
	Env []string `koanf:"env"`
	// Read lists more files and folders that the agent may read and execute.
	Read []string `koanf:"read"`
	// UnixSockets lets the agent use any Unix socket that the host's user can.
	UnixSockets bool `koanf:"unixSockets"`
	// Wrapper goes before Command and confines it in place of Landlock.
	Wrapper []string `koanf:"wrapper"`
}

// DefaultPresets returns the presets that exist without any config.
func DefaultPresets() map[string]Preset {
	return map[string]Preset{"standard": {Type: TypeInbox}}
}

var (
	variableName      = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reservedVariables = []string{"HOOKCELL_TOKEN", "HOOKCELL_DATABASE", "HOME", "TMPDIR"}
)

// Validate names the first key at fault, relative to the preset.
func (p Preset) Validate() error {
	switch p.Type {
	case TypeInbox:
		if p.Agent != "" || p.UnixSockets || len(p.Command)+len(p.Env)+len(p.Read)+len(p.Wrapper) > 0 {
			return errors.New("type inbox starts no program and takes no other key")
		}
		return nil
	case TypeExec, TypeACP:
	default:
		return fmt.Errorf("type must be inbox, exec or acp, got %q", p.Type)
	}
	_, known := profiles[p.Agent]
	switch {
	case p.Agent != "" && !known:
		return fmt.Errorf("agent must be one of %s, got %q", strings.Join(slices.Sorted(maps.Keys(profiles)), ", "), p.Agent)
	case p.Agent != "" && p.Type != TypeACP:
		return errors.New("agent needs type acp")
	case p.Agent == "" && len(p.Command) == 0, len(p.Command) > 0 && strings.TrimSpace(p.Command[0]) == "":
		return errors.New("command must name a program")
	}
	for _, entry := range p.Env {
		name, _, _ := strings.Cut(entry, "=")
		if !variableName.MatchString(name) {
			return fmt.Errorf("env: %q is not a variable name", name)
		}
		if slices.Contains(reservedVariables, name) {
			return fmt.Errorf("env: %s is the host's to keep or to set", name)
		}
	}
	for _, path := range p.Read {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("read: %q must be an absolute path", path)
		}
	}
	return nil
}
