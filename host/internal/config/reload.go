package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// reloadable lists the keys and sections that a running host follows.
var reloadable = []string{"log.level", "sources", "workspaces", "defaultModel", "agentPresets", "limits.sessions", "retention"}

// Changes names the keys in which two configs differ.
type Changes struct{ Applied, NeedRestart []string }

// Reload returns c with those changes of next that need no restart.
func (c Config) Reload(next Config) (Config, Changes, error) {
	if next.Data != c.Data {
		// The default secret and workspace root would move with it.
		return Config{}, Changes{}, errors.New("a new data folder needs a restart")
	}
	var changes Changes
	for _, k := range keys {
		switch {
		case reflect.DeepEqual(k.in(&c).Interface(), k.in(&next).Interface()):
		case slices.ContainsFunc(reloadable, func(section string) bool { return strings.HasPrefix(k.name+".", section+".") }):
			k.in(&c).Set(k.in(&next))
			changes.Applied = append(changes.Applied, k.name)
		default:
			changes.NeedRestart = append(changes.NeedRestart, k.name)
		}
	}
	if err := c.validate(); err != nil {
		return Config{}, Changes{}, fmt.Errorf("the changes to %s need a restart, and without them: %w", strings.Join(changes.NeedRestart, ", "), err)
	}
	return c, changes, nil
}
