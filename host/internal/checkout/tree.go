package checkout

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/host/internal/confine"
)

const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// maxTreeBytes bounds the disk that one commit can take.
const maxTreeBytes = 8 << 30

// agentConfig matches the files, at any depth, that agents take settings, code
// or instructions from.
var agentConfig = regexp.MustCompile(`(?i)(^|/)(` +
	`(agents?|claude|gemini)(\.local|\.override)?\.md|opencode\.jsonc?|\.mcp\.json|\.geminiignore|` +
	`\.(agents|claude|codex|gemini|opencode|cursor|cursorrules|windsurf|windsurfrules|clinerules)|` +
	`\.github/(copilot-instructions\.md|instructions))(/|$)`)

type entry struct {
	mode, id string
	size     int64
}

// tree maps the paths of a commit's files to their entries.
type tree map[string]entry

func readTree(ctx context.Context, g git, commit string) (tree, error) {
	listing, err := g.output(ctx, "ls-tree", "-r", "-z", "--long", commit)
	if err != nil {
		return nil, err
	}
	files, total := tree{}, int64(0)
	for _, line := range splitNUL(listing) {
		description, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(description)
		size, _ := strconv.ParseInt(fields[3], 10, 64) // A submodule has none.
		if total += size; total > maxTreeBytes {
			return nil, fmt.Errorf("commit %s holds more than %d GiB of files", commit, maxTreeBytes>>30)
		}
		files[name] = entry{mode: fields[0], id: fields[2], size: size}
	}
	return files, nil
}

// layout is what a copy starts as.
type layout struct {
	head tree
	// given is head with the base's agent configuration in place of its own.
	given tree
}

func readLayout(ctx context.Context, g git, o origin) (layout, error) {
	head, err := readTree(ctx, g, o.Head)
	if err != nil {
		return layout{}, err
	}
	base, err := readTree(ctx, g, o.BaseCommit)
	if err != nil {
		return layout{}, err
	}
	trusted, err := trustedPaths(ctx, g, base)
	if err != nil {
		return layout{}, err
	}
	given := maps.Clone(head)
	maps.DeleteFunc(given, func(name string, _ entry) bool { return trusted(name) })
	for name, file := range base {
		if !trusted(name) {
			continue
		}
		given[name] = file
		// The head may have a file or a link where this needs a folder.
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			delete(given, parent)
		}
	}
	return layout{head: head, given: given}, nil
}

// trustedPaths returns the test for what must come from the base: agent
// configuration, and whatever the base's links in it lead to.
func trustedPaths(ctx context.Context, g git, base tree) (func(string) bool, error) {
	var targets []string
	trusted := func(name string) bool {
		return agentConfig.MatchString(name) || slices.ContainsFunc(targets, func(target string) bool { return confine.Within(name, target) })
	}
	links := maps.Clone(base)
	maps.DeleteFunc(links, func(_ string, file entry) bool { return file.mode != modeLink })
	for known := -1; known < len(targets); {
		known = len(targets)
		for name, link := range links {
			if !trusted(name) {
				continue
			}
			target, err := g.output(ctx, "cat-file", "blob", link.id)
			if err != nil {
				return nil, err
			}
			targets = append(targets, path.Join(path.Dir(name), target))
			delete(links, name)
		}
	}
	return trusted, nil
}

// differences lists the paths that the two trees do not hold alike.
func (t tree) differences(other tree) []string {
	var names []string
	for name, file := range t {
		if other[name] != file {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, shared := t[name]; !shared {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func splitNUL(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}
