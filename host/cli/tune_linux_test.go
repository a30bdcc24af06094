//go:build !cgo

package cli

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestSlowingTheMonitorLeavesGoroutinesTheirUsualTimers(t *testing.T) {
	ownSlack := func() int {
		slack, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
		return slack
	}
	usual := ownSlack()
	require.NoError(t, slowMonitor())

	var mu sync.Mutex
	threadsBySlack := map[int]map[int]bool{usual: {}, int(monitorSlack): {}}
	onIdleThreads(func() {
		mu.Lock()
		defer mu.Unlock()
		threadsBySlack[ownSlack()][unix.Gettid()] = true
	})
	// A thread that was busy keeps the monitor's slack.
	require.Greater(t, len(threadsBySlack[usual]), spareThreads/2)

	folder, err := os.Open("/proc/self/task")
	require.NoError(t, err)
	defer folder.Close()
	oldestFirst, err := folder.Readdirnames(2)
	require.NoError(t, err)
	// The monitor follows the main thread. Reading its slack takes CAP_SYS_NICE.
	if slack, err := os.ReadFile("/proc/" + oldestFirst[1] + "/timerslack_ns"); err == nil {
		require.Equal(t, fmt.Sprintln(int(monitorSlack)), string(slack))
	}
}
