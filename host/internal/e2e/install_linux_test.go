//go:build tools

package e2e

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// shell runs a script that must succeed, and returns what it printed.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return strings.TrimSpace(string(output))
}

// runMainJob writes, builds and uploads a rule with nothing but the binary and Go.
func runMainJob(t *testing.T, binary string) {
	h := hosttest.Start(t, hosttest.Options{SQLite: true, Binary: binary, Env: []string{
		"HOOKCELL_CONFIG=", "HOOKCELL_TOKEN=", "GITHUB_WEBHOOK_SECRET=", "GOPROXY=off", "GOCACHE=" + shell(t, ".", "go env GOCACHE"),
	}})
	h.Client.Token = h.DataFile("admin-token")
	h.CLI("rules", "new", "review")
	h.CLI("rules", "build", "review")
	h.CLI("rules", "add", "review", "review/rule.wasm", "--kind", "github",
		"--config", fmt.Sprintf(`{"repository": "acme/api", "workspacePath": "%s/data/workspaces"}`, h.Dir))
	h.CLI("send", "review/pull_request.json", "--event", "pull_request")
	h.AwaitSettled()
	require.Contains(t, h.CLI("sessions", "list"), "Review acme/api#42")
	h.Stop()
}

func TestTheDistBinaryIsStaticAndRunsTheMainJob(t *testing.T) {
	dist := t.TempDir()
	shell(t, hosttest.Path("."), `cmd/hookcell/packaging/dist.sh "$DIST" linux/`+runtime.GOARCH, "DIST="+dist)
	name := "hookcell-linux-" + runtime.GOARCH
	require.Equal(t, name+": OK", shell(t, dist, "sha256sum --check SHA256SUMS", "LC_ALL=C"))

	binary, err := elf.Open(filepath.Join(dist, name))
	require.NoError(t, err)
	defer binary.Close()
	require.False(t, slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }))
	runMainJob(t, filepath.Join(dist, name))
}

func TestGoInstallFromAGitURLRunsTheMainJob(t *testing.T) {
	dir, root := t.TempDir(), hosttest.Path(".")
	// The module comes from git, and its dependencies from those that built this test.
	modules := shell(t, root, "go env GOMODCACHE")
	shell(t, dir, `
		git init --quiet --bare origin.git
		git --git-dir=origin.git --work-tree="$ROOT" add --all
		git --git-dir=origin.git --work-tree="$ROOT" -c user.name=test -c user.email=test@example.com commit --quiet --message release
		git --git-dir=origin.git tag v0.1.0
		git config --global "url.file://$PWD/origin.git.insteadOf" https://github.com/hookcell/hookcell
		go install -trimpath -modcacherw github.com/hookcell/hookcell/cmd/hookcell@v0.1.0`,
		"ROOT="+root, "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"), "GOBIN="+dir, "GOMODCACHE="+filepath.Join(dir, "modules"), "CGO_ENABLED=0",
		"GOPRIVATE=github.com/hookcell", "GONOPROXY=github.com/hookcell", "GOPROXY=file://"+modules+"/cache/download", "GOSUMDB=off")

	require.Contains(t, shell(t, dir, "./hookcell version"), "hookcell v0.1.0 (go")
	runMainJob(t, filepath.Join(dir, "hookcell"))
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	output := shell(t, t.TempDir(), `sed "s|/usr/local/bin/hookcell|$BINARY|" "$UNIT" >hookcell.service; systemd-analyze verify ./hookcell.service`,
		"BINARY="+hosttest.Binary(t), "UNIT="+hosttest.Path("cmd/hookcell/packaging/hookcell.service"))
	require.NotContains(t, output, "hookcell.service")
}
