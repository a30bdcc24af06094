//go:build tools && linux

package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
)

// BenchmarkBacktest compares a backtest with the ingress that filled the
// journal, at two sizes to show that memory stays flat.
func BenchmarkBacktest(b *testing.B) {
	s, h := startHookcell(b, "hookcell", setup{rules: 1})
	payloads := pullRequests(b)
	row := table("Stored deliveries", "Ingress, per second", "Backtest, per second", "Ingress CPU", "Backtest CPU", "Peak memory in the backtest")
	var stored int64
	for _, size := range []int64{20_000, 100_000} {
		ingress := s.measure(b, load{payloads: payloads, connections: 32, count: size - stored})
		stored = size

		in := api.BacktestInput{ID: "rule-0", Module: ruleModule(b, 1)}
		var report api.Backtest
		s.resetPeakMemory(b)
		cpu, start := s.cpuTime(b), time.Now()
		require.NoError(b, api.RulesBacktest.Call(b.Context(), h.Client, in, func(value api.Backtest) error {
			report = value
			return nil
		}))
		elapsed, cpu := time.Since(start), s.cpuTime(b)-cpu
		require.Equal(b, size, report.Candidate.Calls)
		row("%d | %.0f | %.0f | %d µs | %d µs | %d MiB", size, ingress.perSecond, float64(size)/elapsed.Seconds(),
			ingress.cpu.Microseconds(), cpu.Microseconds()/size, s.memory(b, "VmHWM"))
	}
}
