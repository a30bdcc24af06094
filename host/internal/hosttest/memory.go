package hosttest

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// MemoryMiB returns a figure of a Linux process: VmRSS, or its peak VmHWM.
func MemoryMiB(t testing.TB, pid int, field string) float64 {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("memory is measured on Linux only")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	_, line, _ := strings.Cut(string(status), field+":")
	var kiB float64
	_, err = fmt.Sscan(line, &kiB)
	require.NoError(t, err)
	return kiB / 1024
}
