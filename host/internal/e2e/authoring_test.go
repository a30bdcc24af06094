//go:build tools

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/project"
)

// authorShell returns a function that runs shell commands in the server's
// folder, with hookcell and the toolchains at hand and no way to download.
func authorShell(t *testing.T, h *hosttest.Host) func(script string) string {
	require.NoError(t, os.Symlink(hosttest.Tool(t, "."), filepath.Join(h.Dir, "node_modules")))
	env := append(os.Environ(), "PATH="+filepath.Dir(hosttest.Binary(t))+":"+os.Getenv("PATH"), "GOPROXY=off", "npm_config_offline=true")
	for _, setting := range h.Command().Env {
		if !strings.HasPrefix(setting, "PATH=") && !strings.HasPrefix(setting, "HOME=") {
			env = append(env, setting)
		}
	}
	return func(script string) string {
		command := exec.CommandContext(t.Context(), "sh", "-ec", script)
		var stderr strings.Builder
		command.Dir, command.Env, command.Stderr = h.Dir, env, &stderr
		stdout, err := command.Output()
		require.NoError(t, err, "%s\n%s%s", script, stdout, &stderr)
		return string(stdout)
	}
}

// codeBlocks returns the fenced blocks of one language in a page of the docs.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	content, err := os.ReadFile(hosttest.Path("docs/" + page))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(content), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func TestRulesTutorial(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{Config: "workspaces: {roots: [$DIR/data/workspaces]}"})
	sh := authorShell(t, h)
	spaces := regexp.MustCompile(` +`)
	for _, step := range strings.Split("\n"+strings.Join(codeBlocks(t, "rules.md", "console"), ""), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(step, "\n")
		if strings.Contains(command, "<<") {
			command, shown = step, ""
		}
		// Columns are as wide as their values happen to be.
		pattern := spaces.ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(shown)), " +")
		pattern = strings.NewReplacer("\n…\n", "\n(.*\n)?", "…", ".*").Replace(pattern)
		require.Regexp(t, "(?s)^"+pattern+"$", strings.TrimSpace(sh(command)), command)
		h.AwaitSettled()
	}
}

func TestEveryLanguageFromNothingToASession(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	sh := authorShell(t, h)
	for _, language := range project.LanguageNames() {
		assert.Contains(t, sh(strings.ReplaceAll(`hookcell rules new LANG --lang LANG; cd LANG
			hookcell rules build; hookcell rules test rule.wasm; cd ..
			hookcell rules add LANG LANG/rule.wasm --kind github --config '{"repository": "acme/api", "workspacePath": "`+h.Workspace+`"}'`,
			"LANG", language)), "6 passed, 0 failed")
	}
	sh("cd go && go vet ./... && go test ./...")
	sh("cd ts && ../node_modules/.bin/tsc")

	h.Send("pull_request", "d-1", hosttest.PullRequest(t, 7))
	h.AwaitSettled()
	sessions := h.Sessions()
	require.Len(t, sessions, len(project.Languages))
	for _, session := range sessions {
		assert.Equal(t, "Review acme/api#7", session.Title)
	}

	t.Run("the examples in the docs", func(t *testing.T) {
		h.WriteFile("issue.test.yaml", `cases: [{event: issues, payload: {action: opened, issue: {title: a"b}}, config: {workspacePath: /w},
  expect: {contains: {/prompt: 'untrusted: "a\"b"'}}}]`)
		preambles := map[string]string{"go": "package main\nimport hookcell \"github.com/hookcell/hookcell/sdk/go\"\n"}
		for _, language := range project.Languages {
			if language.Name != "ts" {
				h.WriteFile(language.Name+"/"+language.Source, preambles[language.Name]+codeBlocks(t, "sdks.md", language.Name)[0])
				sh("hookcell rules test " + language.Name + " issue.test.yaml")
			}
		}
	})
}

func TestRuleInTheABIReference(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.WriteFile("rule.wat", codeBlocks(t, "abi.md", "wat")[0])
	h.WriteFile("rule.test.yaml", `defaults: {event: ask}
cases:
  - {payload: {text: a"b}, expect: {answer: {title: Asked, prompt: a"b}}}
  - {payload: {text: 1}, expect: {answer: null}}`)
	assert.Contains(t, authorShell(t, h)("wat2wasm rule.wat; hookcell rules test rule.wasm"), "2 passed, 0 failed")
}
