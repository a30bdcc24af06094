//go:build tools

package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var fix = Change{Branch: "hookcell/fix", Message: "Fix it\n\nBecause.", AuthorName: "hookcell", AuthorEmail: "bot@example.com"}

func TestPush(t *testing.T) {
	f := newForge(t, files{
		"same": "x\n", "edited": "old\n", "deleted": "x\n", "folder/a": "x\n", "file": "x\n", "script": "x\n",
		".gitignore": "*.log\nbuild/\n", "kept.log": "old\n", "crlf.txt": "a\r\n", ".github/workflows/ci.yml": "old\n",
	})
	base := f.commit("refs/heads/trunk", files{".gitattributes": "* text=auto eol=crlf\n"})
	dir := f.prepare("s", base, "")
	f.write(dir, files{"file": ""})
	odd := ":odd \"name\"\\\né"
	f.write(dir, files{
		"edited": "new\n", "deleted": "", "folder": "now a file\n", "file/inside": "x\n", "script": "#!/bin/sh\n", odd: "x\n",
		"link": "-> ../../outside", "kept.log": "new\n", "debug.log": "x\n", "build/out": "x\n",
		".github/workflows/ci.yml": "new\n", ".GitHub/Workflows/new.yml": "x\n", ".gitea": "-> folder",
	})
	f.git(dir, "commit", "--quiet", "--all", "--message=The agent's own commit is not what is pushed")

	diff, err := f.Diff(t.Context(), "s")
	require.NoError(t, err)
	require.Contains(t, string(diff), "+++ b/edited\n@@ -1 +1 @@\n-old\n+new\n")
	require.Contains(t, string(diff), "+++ b/.github/workflows/ci.yml")
	require.NotContains(t, string(diff), "debug.log")

	pushed, err := f.Push(t.Context(), "s", fix)
	require.NoError(t, err)
	want := []string{odd, "deleted", "edited", "file", "file/inside", "folder", "folder/a", "kept.log", "link", "script"}
	require.Equal(t, Pushed{
		Commit: f.git(f.bare, "rev-parse", fix.Branch), Base: "trunk", Files: want,
		Withheld: []string{".GitHub/Workflows/new.yml", ".gitea", ".github/workflows/ci.yml"},
	}, pushed)
	require.Equal(t, want, splitNUL(f.git(f.bare, "diff", "-z", "--name-only", "--no-renames", base, fix.Branch)))
	require.Equal(t, base+" hookcell bot@example.com Fix it", f.git(f.bare, "log", "-1", "--format=%P %an %ae %s", fix.Branch))
	require.Equal(t, "120000\n100755", f.git(f.bare, "ls-tree", "--format=%(objectmode)", fix.Branch, "link", "script"))

	again, err := f.Push(t.Context(), "s", fix)
	require.NoError(t, err)
	require.Equal(t, pushed, again)

	onto := fix
	onto.Branch = "trunk"
	_, err = f.Push(t.Context(), "s", onto)
	require.ErrorIs(t, err, ErrRefused)
	require.Equal(t, base, f.trunk())
}

func TestNothingOfTheRepositoryOrTheAgentRunsInTheHostsGit(t *testing.T) {
	scratch := t.TempDir()
	marker, program := scratch+"/ran", scratch+"/program"
	script := "#!/bin/sh\ntouch " + marker + "\ncat\n"
	config := strings.ReplaceAll(`[core]
	fsmonitor = PROGRAM
[filter "x"]
	clean = PROGRAM
	smudge = PROGRAM
[diff "x"]
	textconv = PROGRAM
[diff]
	external = PROGRAM
[credential]
	helper = PROGRAM
`, "PROGRAM", program)

	f := newForge(t, files{"a": "old\n", ".gitattributes": "* filter=x diff=x\n"})
	f.git(f.clone, "update-index", "--add", "--cacheinfo", "160000,"+f.trunk()+",module")
	require.NoError(t, os.Mkdir(f.clone+"/module", 0o755))
	head := f.commit("refs/heads/trunk", files{".gitconfig": config})
	f.write(scratch, files{"program": script, ".gitconfig": config})
	t.Setenv("HOME", scratch)
	t.Setenv("GIT_CONFIG_GLOBAL", scratch+"/.gitconfig")

	dir := f.prepare("s", head, "")
	for _, repository := range []string{dir + "/module", dir + "/nested", dir} {
		f.git(dir, "init", "--quiet", repository)
		f.write(repository, files{"a": "new\n", ".git/config": config, ".git/info/attributes": "* filter=x\n"})
		for _, hook := range []string{"pre-commit", "pre-push", "post-index-change", "reference-transaction"} {
			f.write(repository, files{".git/hooks/" + hook: script})
		}
	}
	_, err := f.Diff(t.Context(), "s")
	require.NoError(t, err)
	pushed, err := f.Push(t.Context(), "s", fix)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "nested/a"}, pushed.Files)
	require.NoFileExists(t, marker)

	f.git(dir, "status")
	require.FileExists(t, marker, "the traps are live for a git that opens the copy")
}

func TestALinkDoesNotLeadOutOfTheCopy(t *testing.T) {
	f := newForge(t, files{"folder/token": "public\n"})
	dir, outside := f.prepare("s", f.trunk(), ""), t.TempDir()
	f.write(outside, files{"token": "the host's own\n"})
	f.write(dir, files{"folder": "-> " + outside})
	diff, err := f.Diff(t.Context(), "s")
	require.NoError(t, err)
	require.Contains(t, string(diff), "new file mode 120000")
	require.NotContains(t, string(diff), "the host's own")
}

func TestPushRefuses(t *testing.T) {
	f := newForge(t, files{"a": "old\n", "example.env": "KEY=a-key-that-is-public\n"})
	f.secrets.Add("sk-the-model-key", "a-key-that-is-public")
	refused := func(session, want string) {
		t.Helper()
		_, err := f.Push(t.Context(), session, fix)
		require.ErrorIs(t, err, ErrRefused)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "sk-the-model-key")
		require.Empty(t, f.git(f.bare, "branch", "--list", fix.Branch))
	}

	dir := f.prepare("s", f.trunk(), "")
	f.write(dir, files{"a": "sk-the-model-key\n"})
	refused("s", `wrote a secret into "a"`)
	diff, err := f.Diff(t.Context(), "s")
	require.NoError(t, err)
	require.Contains(t, string(diff), "+[redacted]\n")

	f.write(dir, files{"a": "new\n", "sk-the-model-key": "x"})
	refused("s", "wrote a secret")

	f.write(dir, files{"sk-the-model-key": "", "huge": "x"})
	require.NoError(t, os.Truncate(dir+"/huge", 1<<40))
	refused("s", "more than 100 MiB")

	f.write(dir, files{"huge": ""})
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, ".gitignore"), 0o600))
	refused("s", "not a regular file")

	f.write(dir, files{".gitignore": "", "example.env": "KEY=a-key-that-is-public\nMORE=1\n"})
	f.write(f.bare, files{"hooks/pre-receive": "#!/bin/sh\necho protected branch; exit 1\n"})
	refused("s", "protected branch")
	f.write(f.bare, files{"hooks/pre-receive": ""})

	overtaken := fix
	overtaken.Confirm = func() error { return fmt.Errorf("%w: overtaken", ErrRefused) }
	_, err = f.Push(t.Context(), "s", overtaken)
	require.ErrorContains(t, err, "overtaken")
	require.Empty(t, f.git(f.bare, "branch", "--list", fix.Branch))

	fork := f.commit("refs/pull/7/head", files{".github/workflows/ci.yml": "theirs\n"})
	f.write(f.prepare("fork", fork, "refs/pull/7/head"), files{"a": "new\n"})
	refused("fork", "changes the workflow file")

	_, err = f.Push(t.Context(), "s", fix)
	require.NoError(t, err, "a value that the file held before is no leak")
}
