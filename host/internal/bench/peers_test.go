//go:build tools && linux

package bench

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const roundTime = 2 * time.Second

func BenchmarkThroughput(b *testing.B) {
	servers := []server{
		startOctokit(b), startDebianWebhook(b), startFloor(b, "The floor: net/http and HMAC alone"),
		startFloor(b, "The same, waiting for a synced write", filepath.Join(b.TempDir(), "synced")),
	}
	for _, c := range []struct {
		name string
		setup
	}{
		{"hookcell, journal off, 1 rule", setup{config: "journal: {enabled: false}", rules: 1}},
		{"The same, without the null cache", setup{config: "journal: {enabled: false}\nlimits: {rule: {nullCache: 0}}", rules: 1}},
		{"hookcell, default config, 20 rules", setup{rules: 20}},
		{"The same, without the null cache", setup{config: "limits: {rule: {nullCache: 0}}", rules: 20}},
		{"The same, rules that read the delivery id", setup{rules: 20, readID: true}},
	} {
		s, _ := startHookcell(b, c.name, c.setup)
		servers = append(servers, s)
	}
	results := alternate(b, load{payloads: pullRequests(b), connections: connections, duration: roundTime}, servers...)
	row := table("Server", "Deliveries/s", "CPU each", "To Octokit", "To Debian webhook")
	for i, r := range results {
		row("%s | %.0f | %d µs | %.2f | %.2f", servers[i].name, r.perSecond, r.cpu.Microseconds(),
			r.perSecond/results[0].perSecond, r.perSecond/results[1].perSecond)
	}
}

// The rounds are long, since the work that hookcell has left at the end of one
// delays no request, and many, since the machine's own hiccups decide a p99. The
// peer's top rate is taken before each: once the machine has slowed, half of an
// earlier one can be more than the peer can do.
func BenchmarkLatency(b *testing.B) {
	hookcell, _ := startHookcell(b, "hookcell, default config, 20 rules", setup{rules: 20})
	servers := []server{startOctokit(b), startFloor(b, "The floor, waiting for a synced write", filepath.Join(b.TempDir(), "synced")), hookcell}
	payloads := pullRequests(b)
	halfOfPeer := func() load {
		top := servers[0].measure(b, load{payloads: payloads, connections: connections, duration: time.Second})
		return load{payloads: payloads, connections: connections, duration: 5 * time.Second, rate: top.perSecond / 2}
	}
	row := table("Server", "Deliveries/s", "Median", "p99", "p99.9", "p99 of the best, median and worst round")
	for i, rounds := range takeTurns(b, halfOfPeer, 11, servers...) {
		all := overall(rounds)
		slices.SortFunc(rounds, func(x, y result) int { return cmp.Compare(x.percentile(99), y.percentile(99)) })
		best, median, worst := rounds[0], rounds[len(rounds)/2], rounds[len(rounds)-1]
		row("%s | %.0f | %s | %s | %s | %s, %s, %s", servers[i].name, all.perSecond,
			milliseconds(all.percentile(50)), milliseconds(all.percentile(99)), milliseconds(all.percentile(99.9)),
			milliseconds(best.percentile(99)), milliseconds(median.percentile(99)), milliseconds(worst.percentile(99)))
	}
}

func BenchmarkLargePayload(b *testing.B) {
	hookcell, _ := startHookcell(b, "hookcell, default config, 20 rules", setup{rules: 20, readID: true})
	servers := []server{startOctokit(b), hookcell}
	real := pullRequests(b)
	var idle []int
	for _, s := range servers {
		s.measure(b, load{payloads: real, connections: 1, count: 100})
		s.resetPeakMemory(b)
		idle = append(idle, s.memory(b, "VmRSS"))
	}
	row := table("Server", "25 MB, until settled", "Peak memory above idle")
	for i, r := range alternate(b, load{payloads: ofSize(real, 25_000_000), connections: 1, count: 1}, servers...) {
		row("%s | %.0f ms | %d MiB", servers[i].name, 1000/r.perSecond, servers[i].memory(b, "VmHWM")-idle[i])
	}
}
