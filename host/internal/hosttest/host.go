// Package hosttest runs the real binary for end-to-end tests, and uses it as an
// operator and a provider would.
package hosttest

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

const (
	// Secret is in the server's GITHUB_WEBHOOK_SECRET, which the default source
	// reads and any other may name.
	Secret = "a webhook secret for tests"
	// Token is the admin token.
	Token = "an-admin-token-for-tests-only"
	// Patience is how long a test waits for what should come at once.
	Patience = 2 * time.Minute
)

// Options says how to run a server. The zero value is the default config, on
// the database of [storetest.URL] and free ports.
type Options struct {
	// Config is YAML, in which $DIR stands for [Host.Dir].
	Config string
	// Env is added to a small environment that has PATH.
	Env []string
	// Database replaces the test's own, so that several servers can share one.
	Database string
	// SQLite uses SQLite even when the tests run on PostgreSQL.
	SQLite bool
	// Binary replaces the one built from this repository.
	Binary string
	// Wrapper goes before the server's command line.
	Wrapper []string
}

// Host is a server process that ends with the test.
type Host struct {
	// Dir is the working directory. It holds hookcell.yaml, data and Workspace.
	Dir string
	// Workspace is an empty folder under the default workspace root.
	Workspace string
	// IngressURL and Client change with each start.
	IngressURL string
	Client     *api.Client

	t       testing.TB
	options Options
	process *exec.Cmd
	exited  chan struct{}
}

// Start starts a server and waits until it listens.
func Start(t testing.TB, options Options) *Host {
	t.Helper()
	h := New(t, options)
	h.Restart()
	return h
}

// New makes a server's folder and config. [Host.Restart] starts it.
func New(t testing.TB, options Options) *Host {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	if options.Database == "" && !options.SQLite {
		options.Database = storetest.URL(t)
	}
	if options.Binary == "" {
		options.Binary = Binary(t)
	}
	h := &Host{Dir: dir, Workspace: filepath.Join(dir, "workspaces", "api"), t: t, options: options}
	require.NoError(t, os.MkdirAll(h.Workspace, 0o700))
	h.WriteConfig(options.Config)
	t.Cleanup(func() {
		h.Kill()
		if t.Failed() {
			log := h.Log()
			t.Logf("end of the server's log:\n%s", log[max(len(log)-8000, 0):])
		}
	})
	return h
}

// WriteConfig replaces the config file.
func (h *Host) WriteConfig(config string) {
	if !strings.Contains(config, "workspaces:") {
		config += "\nworkspaces: {roots: [$DIR/workspaces]}\n"
	}
	h.WriteFile("hookcell.yaml", strings.ReplaceAll(config, "$DIR", h.Dir))
}

// WriteFile writes an executable file under Dir and returns its path.
func (h *Host) WriteFile(name, content string) string {
	path := filepath.Join(h.Dir, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func (h *Host) environment() []string {
	return slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(h.Dir, "home"), "GITHUB_WEBHOOK_SECRET=" + Secret,
		"HOOKCELL_TOKEN=" + Token, "HOOKCELL_CONFIG=hookcell.yaml", "HOOKCELL_DATABASE=" + h.options.Database,
		"HOOKCELL_INGRESS_LISTEN=127.0.0.1:0", "HOOKCELL_ADMIN_LISTEN=127.0.0.1:0", "HOOKCELL_ENTRYPOINTS_LISTEN=127.0.0.1:0",
	}, h.options.Env)
}

// Restart starts the server again after [Host.Stop] or [Host.Kill].
func (h *Host) Restart() {
	h.t.Helper()
	_ = os.Remove(filepath.Join(h.Dir, "data", "admin-url"))
	log, err := os.OpenFile(filepath.Join(h.Dir, "server.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(h.t, err)
	defer log.Close()
	line := slices.Concat(h.options.Wrapper, []string{h.options.Binary, "serve"})
	process, exited := exec.Command(line[0], line[1:]...), make(chan struct{})
	process.Dir, process.Env, process.Stdout, process.Stderr = h.Dir, h.environment(), log, log
	require.NoError(h.t, process.Start())
	h.process, h.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()

	h.Await("the server to listen", func() bool {
		select {
		case <-exited:
			require.FailNow(h.t, "the server exited", h.Log())
		default:
		}
		return h.DataFile("admin-url") != ""
	})
	h.IngressURL, h.Client = h.DataFile("ingress-url"), &api.Client{URL: h.DataFile("admin-url"), Token: Token}
}

// DataFile returns the trimmed content of a file in the data folder, or "".
func (h *Host) DataFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(h.Dir, "data", name))
	return strings.TrimSpace(string(content))
}

// PID is the server's process id.
func (h *Host) PID() int { return h.process.Process.Pid }

// Signal sends the server a signal.
func (h *Host) Signal(signal os.Signal) { _ = h.process.Process.Signal(signal) }

// Kill ends the server with SIGKILL.
func (h *Host) Kill() {
	if h.process != nil {
		h.Signal(syscall.SIGKILL)
		<-h.exited
	}
}

// Stop sends SIGTERM and requires a clean exit.
func (h *Host) Stop() {
	h.t.Helper()
	h.Signal(syscall.SIGTERM)
	select {
	case <-h.exited:
		require.Zero(h.t, h.process.ProcessState.ExitCode())
	case <-time.After(Patience):
		require.FailNow(h.t, "the server did not stop")
	}
}

// Log returns all that the server has printed.
func (h *Host) Log() string {
	log, _ := os.ReadFile(filepath.Join(h.Dir, "server.log"))
	return string(log)
}

// Await polls on the test's own goroutine, so done may use require.
func (h *Host) Await(what string, done func() bool) {
	h.t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		require.True(h.t, time.Now().Before(deadline), "gave up waiting for %s", what)
		time.Sleep(pause)
	}
}

// Command returns a CLI command that runs in Dir and finds the server.
func (h *Host) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(h.t.Context(), h.options.Binary, args...)
	command.Dir, command.Env = h.Dir, h.environment()
	return command
}

// CLI runs a command that must succeed and returns its standard output.
func (h *Host) CLI(args ...string) string {
	h.t.Helper()
	var stderr bytes.Buffer
	command := h.Command(args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(h.t, err, "hookcell %s: %s", strings.Join(args, " "), cmp.Or(stderr.String(), string(stdout)))
	return string(stdout)
}

// CLIError runs a command that must fail and returns all it printed.
func (h *Host) CLIError(args ...string) string {
	h.t.Helper()
	output, err := h.Command(args...).CombinedOutput()
	require.Error(h.t, err, "hookcell %s: %s", strings.Join(args, " "), output)
	return string(output)
}
