package agent

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// publicVariable matches the names whose values are not taken for secrets.
var publicVariable = regexp.MustCompile(`^(PATH|LANG|LC_\w+|TZ|TERM|USER|SHELL|NO_PROXY|\w+_(REGION|MODEL))$`)

// variables is Env, or else the key of the agent that the preset names.
func (p Preset) variables() []string {
	if key := profiles[p.Agent].key; len(p.Env) == 0 && key != "" {
		return []string{key}
	}
	return p.Env
}

// Secrets returns the secret values that the preset passes on from the host.
func (p Preset) Secrets() (values []string) {
	for _, entry := range p.variables() {
		if !strings.Contains(entry, "=") && !publicVariable.MatchString(entry) {
			values = append(values, os.Getenv(entry))
		}
	}
	return values
}

// environment returns all that the agent gets; a later entry wins.
func (l *launch) environment() []string {
	env := []string{
		"HOME=" + l.home, "TMPDIR=" + l.tmp, "PATH=" + l.searchPath(), "LANG=C.UTF-8",
		// Git gives up when it may not read /etc/gitconfig.
		"GIT_CONFIG_NOSYSTEM=1",
		"HOOKCELL_SESSION_ID=" + l.SessionID, "HOOKCELL_PERMISSION=" + l.Permission,
	}
	env = appendSet(env, "HOOKCELL_MODEL_PROVIDER", l.Model.Provider)
	env = appendSet(env, "HOOKCELL_MODEL", l.Model.Model)
	env = appendSet(env, "HOOKCELL_REASONING_EFFORT", l.Model.ReasoningEffort)
	env = appendSet(env, "HOOKCELL_MAX_TOKENS", maxTokens(l.Model))
	for _, entry := range l.Preset.variables() {
		if strings.Contains(entry, "=") {
			env = append(env, entry)
			continue
		}
		value := os.Getenv(entry)
		if value == "" {
			l.unset = append(l.unset, entry)
		}
		env = appendSet(env, entry, value)
	}
	return append(env, l.settings.env...)
}

// searchPath is the host's PATH without the folders that the agent may not
// read, where a shell would find programs that it then cannot run.
func (l *launch) searchPath() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		return !filepath.IsAbs(folder) || l.command.Policy != nil && !l.command.Policy.Reads(folder)
	})
	if len(folders) == 0 {
		return "/usr/local/bin:/usr/bin:/bin"
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

func appendSet(env []string, name, value string) []string {
	if value == "" {
		return env
	}
	return append(env, name+"="+value)
}

func maxTokens(m Model) string {
	if m.MaxTokens == 0 {
		return ""
	}
	return strconv.FormatInt(m.MaxTokens, 10)
}
