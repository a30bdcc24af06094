//go:build tools

package checkout

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/abi"
)

func TestForkPullRequest(t *testing.T) {
	f := newForge(t, files{"main.go": "one\n"})
	other := f.commit("refs/heads/embargoed", files{"fix.go": "not for this session\n"})
	head := f.commit("refs/pull/7/head", files{"main.go": "two\n", ".gitattributes": "* -diff\n"})
	f.commit("refs/heads/trunk", files{"later.go": "the base moved on\n"})

	dir := f.prepare("s", head, "refs/pull/7/head")
	require.Equal(t, head, f.git(dir, "rev-parse", "HEAD"))
	require.Equal(t, "two\n", f.read(dir, "main.go"))
	require.Empty(t, f.git(dir, "status", "--porcelain"))
	diff := f.read(dir, DiffFile)
	require.Contains(t, diff, "-one\n+two\n")
	require.NotContains(t, diff, "later.go")
	require.Equal(t, strings.TrimSpace(diff), f.git(dir, "diff", "origin/trunk...HEAD"))
	require.NotContains(t, f.git(dir, "cat-file", "--batch-all-objects", "--batch-check"), other)

	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	require.NoError(t, filepath.Walk(f.state, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			require.NotContains(t, f.read("", path), token, path)
			require.NotContains(t, f.read("", path), basic, path)
			require.EqualValues(t, 1, info.Sys().(*syscall.Stat_t).Nlink, "%s is shared", path)
		}
		return err
	}))

	require.NoError(t, f.Remove("s"))
	require.NoDirExists(t, dir)
	_, err := f.Diff(t.Context(), "s")
	require.ErrorIs(t, err, ErrNoCopy)
}

func TestCommitThatWasForcePushedAway(t *testing.T) {
	f := newForge(t, files{"a": "base\n"})
	old := f.commit("refs/pull/7/head", files{"a": "old\n"})
	f.commit("refs/pull/7/head", files{"a": "new\n"})
	require.Equal(t, "old\n", f.read(f.prepare("s", old, "refs/pull/7/head"), "a"))
}

func TestAgentConfigurationComesFromTheBase(t *testing.T) {
	f := newForge(t, files{
		"AGENTS.md": "base\n", "CLAUDE.md": "-> docs/rules.txt", "docs/rules.txt": "base\n",
		".codex/config.toml": "base\n", "a [b]/GEMINI.md": "base\n", "lib/AGENTS.md": "base\n", "code.go": "base\n",
	})
	f.write(f.clone, files{"lib": ""})
	head := f.commit("refs/pull/7/head", files{
		"AGENTS.md": "fork\n", "docs/rules.txt": "fork\n", ".codex": "-> docs", "a [b]": "", "lib": "-> docs", "code.go": "fork\n",
		".opencode/plugin/x.js": "fork\n", ".claude/settings.json": "fork\n", ".mcp.json": "fork\n", "deep/er/claude.md": "fork\n",
	})
	dir := f.prepare("s", head, "refs/pull/7/head")
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".codex/config.toml", "a [b]/GEMINI.md", "lib/AGENTS.md"} {
		require.Equal(t, "base\n", f.read(dir, name), name)
	}
	for _, name := range []string{".opencode/plugin/x.js", ".claude/settings.json", ".mcp.json", "deep/er/claude.md", "docs/config.toml"} {
		require.NoFileExists(t, filepath.Join(dir, name))
	}
	require.Equal(t, "fork\n", f.read(dir, "code.go"))
	require.Contains(t, f.read(dir, DiffFile), "+++ b/.mcp.json", "the review still sees the change")
	require.Empty(t, f.git(dir, "status", "--porcelain"))

	_, err := f.Push(t.Context(), "s", fix)
	require.ErrorIs(t, err, ErrNoChanges, "the substitution is not the agent's work")
	f.write(dir, files{"AGENTS.md": "agent\n", "code.go": "agent\n"})
	pushed, err := f.Push(t.Context(), "s", fix)
	require.NoError(t, err)
	require.Equal(t, []string{"AGENTS.md"}, pushed.Withheld)
	require.Equal(t, "code.go", f.git(f.bare, "diff", "--name-only", head, pushed.Commit))
}

func TestHistoryIsBounded(t *testing.T) {
	f := newForge(t, files{"a": "0\n"})
	for range history + 20 {
		f.git(f.clone, "commit", "--quiet", "--allow-empty", "--message=Old")
	}
	f.commit("refs/heads/trunk", files{"a": "1\n"})
	head := f.commit("refs/heads/topic", files{"a": "2\n"})
	dir := f.prepare("s", head, "")
	require.Equal(t, "true", f.git(dir, "rev-parse", "--is-shallow-repository"))
	require.Equal(t, f.trunk(), f.git(dir, "merge-base", "origin/trunk", "HEAD"))
}

func TestSessionsShareAMirrorAndARetryStartsAfresh(t *testing.T) {
	f := newForge(t, files{"a": "base\n"})
	var group errgroup.Group
	var heads []string
	for i := range 4 {
		heads = append(heads, f.commit(fmt.Sprintf("refs/pull/%d/head", i), files{"a": fmt.Sprint(i)}))
	}
	for i, head := range heads {
		group.Go(func() error {
			return f.Prepare(t.Context(), fmt.Sprint(i), abi.Checkout{Repository: "local", SHA: head, Ref: fmt.Sprintf("refs/pull/%d/head", i)})
		})
	}
	require.NoError(t, group.Wait())
	for i := range heads {
		require.Equal(t, fmt.Sprint(i), f.read(f.Path(fmt.Sprint(i)), "a"))
	}
	f.write(f.Path("0"), files{"litter": "x"})
	require.NoFileExists(t, f.prepare("0", heads[0], "")+"/litter")
}

func TestPrepareNamesWhatIsWrong(t *testing.T) {
	f := newForge(t, files{"a": "base\n"})
	for want, request := range map[string]abi.Checkout{
		"is not listed under repositories": {Repository: "acme/other", SHA: f.trunk()},
		"could not read Username":          {Repository: "anonymous", SHA: f.trunk()},
		"has no branch main":               {Repository: "acme/api", SHA: f.trunk(), Base: "main"},
		"fetch commit 1111":                {Repository: "acme/api", SHA: strings.Repeat("1", 40), Ref: "refs/pull/9/head"},
		"is not a commit":                  {Repository: "acme/api", SHA: f.git(f.bare, "rev-parse", "trunk^{tree}")},
	} {
		require.ErrorContains(t, f.Prepare(t.Context(), "s", request), want)
		require.NoDirExists(t, f.Path("s"))
	}
}
