package confine

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const roleVariable = "HOOKCELL_TEST_ROLE"

// TestMain lets the test binary play a host, a program that tries sockets, and
// one that daemonises.
func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "sockets":
		trySockets(os.Args[1], os.Args[2], os.Args[3])
	case "host":
		_ = program(os.Stdin, os.Stdout).Run(context.Background())
	default:
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		fmt.Println(os.Getpid())
		if next := map[string]string{"program": "child", "child": "grandchild"}[role]; next != "" {
			cmd := exec.Command(os.Args[0])
			cmd.Env, cmd.Stdout, cmd.SysProcAttr = []string{roleVariable + "=" + next}, os.Stdout, &syscall.SysProcAttr{Setsid: true}
			_ = cmd.Start()
		}
		if role == "program" {
			_, _ = os.Stdin.Read(make([]byte, 1))
			return
		}
		time.Sleep(10 * time.Minute)
	}
}

func system() *Policy { return &Policy{Read: NewBoundary(nil).Around(System()...)} }

func program(stdin io.Reader, stdout io.Writer) Command {
	self, _ := os.Executable()
	command := Command{Args: []string{self}, Env: []string{roleVariable + "=program"}, Stdin: stdin, Stdout: stdout}
	if _, _, err := Support(); err == nil {
		command.Policy = system()
		command.Policy.Read = append(command.Policy.Read, self)
	}
	return command
}

func TestNoProcessSurvives(t *testing.T) {
	for _, end := range []string{"exit", "cancel", "SIGKILL of the host", "SIGKILL of the host's group"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			stdin, toProgram, err := os.Pipe()
			require.NoError(t, err)
			defer toProgram.Close()
			fromProgram, stdout, err := os.Pipe()
			require.NoError(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()

			returned := make(chan error, 1)
			host := exec.CommandContext(ctx, os.Args[0])
			if strings.HasPrefix(end, "SIGKILL") {
				host.Env, host.Stdin, host.Stdout = []string{roleVariable + "=host"}, stdin, stdout
				host.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				require.NoError(t, host.Start())
			} else {
				go func() { returned <- program(stdin, stdout).Run(ctx) }()
			}
			var pids []int
			for lines := bufio.NewScanner(fromProgram); len(pids) < 3 && lines.Scan(); {
				pid, err := strconv.Atoi(lines.Text())
				require.NoError(t, err)
				pids = append(pids, pid)
			}
			gone := func() bool {
				for _, pid := range pids {
					if syscall.Kill(pid, 0) != syscall.ESRCH {
						return false
					}
				}
				return true
			}
			require.False(t, gone())

			switch end {
			case "exit":
				toProgram.Close()
				require.NoError(t, <-returned)
			case "cancel":
				cancel()
				require.Equal(t, ExitError(128+syscall.SIGKILL), <-returned)
			default:
				target := host.Process.Pid
				if strings.HasSuffix(end, "group") {
					target = -target
				}
				require.NoError(t, syscall.Kill(target, syscall.SIGKILL))
				require.Error(t, host.Wait())
				require.Eventually(t, gone, time.Minute, 10*time.Millisecond)
			}
			require.True(t, gone())
		})
	}
}

func TestAConfinedProgramHasNoWayToItsSupervisor(t *testing.T) {
	version, _, err := Support()
	if err != nil {
		t.Skip(err)
	}
	shell := func(script string) string {
		var output strings.Builder
		require.NoError(t, Command{Args: []string{"/bin/sh", "-c", script}, Stdout: &output, Policy: system()}.Run(t.Context()))
		return output.String()
	}
	require.Equal(t, "0\n1\n2\n", shell(`ls /proc/$$/fd; true`))
	require.Regexp(t, `CapPrm:\t0+[02]\n(?s:.*)NoNewPrivs:\t1`, shell(`cat /proc/self/status`))
	if version >= signalABI {
		require.Equal(t, "refused\n", shell(`kill -0 $PPID || echo refused`))
	}
}

func TestAPathThatBecameALinkFailsTheStart(t *testing.T) {
	if _, _, err := Support(); err != nil {
		t.Skip(err)
	}
	link := t.TempDir() + "/workspace"
	require.NoError(t, os.Symlink(t.TempDir(), link))
	err := Command{Args: []string{"/bin/sh"}, Policy: &Policy{Write: []string{link}}}.Run(t.Context())
	require.ErrorIs(t, err, syscall.ELOOP)
}

func BenchmarkConfinedStart(b *testing.B) {
	for b.Loop() {
		require.NoError(b, Command{Args: []string{"/bin/true"}, Policy: system()}.Run(b.Context()))
	}
}
