package config

import (
	"fmt"
	"regexp"
	"strings"
)

const environmentPrefix = "HOOKCELL_"

// serviceVariable matches what Kubernetes sets for a service such as hookcell-ingress.
var serviceVariable = regexp.MustCompile(`_(SERVICE_|PORT($|_))`)

// environmentOverrides returns the keys that variables set. Underscores do not
// count, so limits.sessions.perDay is HOOKCELL_LIMITS_SESSIONS_PER_DAY or
// HOOKCELL_LIMITS_SESSIONS_PERDAY. A variable that starts like a key and
// matches no key is a typo, unless the file names it.
func environmentOverrides(environ []string, file map[string]any) (map[string]string, error) {
	settable, sections := map[string]string{}, map[string]bool{}
	for _, k := range keys {
		if k.fitsVariable() {
			settable[strings.ToUpper(strings.ReplaceAll(k.name, ".", ""))] = k.name
		}
		section, _, _ := strings.Cut(k.name, ".")
		sections[strings.ToUpper(section)] = true
	}
	overrides := map[string]string{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		path, ours := strings.CutPrefix(name, environmentPrefix)
		if !ours || value == "" {
			continue
		}
		if key, known := settable[strings.ReplaceAll(path, "_", "")]; known {
			overrides[key] = value
		} else if inSection(path, sections) && !serviceVariable.MatchString(path) && !strings.Contains(fmt.Sprint(file), name) {
			return nil, fmt.Errorf("the environment variable %s matches no key", name)
		}
	}
	return overrides, nil
}

// inSection reports whether the first words of a variable's name spell a top-level key.
func inSection(path string, sections map[string]bool) bool {
	spelled := ""
	for word := range strings.SplitSeq(path, "_") {
		if spelled += word; sections[spelled] {
			return true
		}
	}
	return false
}
