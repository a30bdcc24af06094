package sandbox

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMachineCodeRunsFromAFileThatGoesWithItsModule(t *testing.T) {
	dir := t.TempDir()
	mapped := func() bool {
		maps, err := os.ReadFile("/proc/self/maps")
		require.NoError(t, err)
		return strings.Contains(string(maps), dir)
	}
	m := load(t, newEngine(t, dir, nil), fixture(t, "residue"))
	run(t, m, newCall(t, "{}", "{}"))
	require.True(t, mapped())

	m.Close()
	await(t, "the code to be unmapped", func() bool {
		runtime.GC()
		return !mapped()
	})
}
