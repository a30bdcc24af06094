package agenttest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const isolatedVariable = "HOOKCELL_TEST_ISOLATED"

// Isolate runs body in a copy of the test process whose network has only
// loopback, so a third-party agent can reach nothing but the test's servers. It
// must be the whole of its test or subtest. Inside, the store is always SQLite.
func Isolate(t *testing.T, body func(t *testing.T)) {
	if os.Getenv(isolatedVariable) != "" {
		raiseLoopback(t)
		body(t)
		return
	}
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=9m", "-test.run="+strings.Join(levels, "/"))
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", "HOOKCELL_TEST_POSTGRES=")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	require.True(t, strings.Contains(string(output), "--- PASS: "+t.Name()+" "), "the test did not run")
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	loopback.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}
