//go:build tools && linux

package bench

import (
	"path/filepath"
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
	results := alternate(b, load{payloads: pullRequests(b), connections: connections, duration: roundTime}, byRate, servers...)
	row := table("Server", "Deliveries/s", "CPU each", "To Octokit", "To Debian webhook")
	for i, r := range results {
		row("%s | %.0f | %d µs | %.2f | %.2f", servers[i].name, r.perSecond, r.cpu.Microseconds(),
			r.perSecond/results[0].perSecond, r.perSecond/results[1].perSecond)
	}
}

func BenchmarkLatency(b *testing.B) {
	hookcell, _ := startHookcell(b, "hookcell, default config, 20 rules", setup{rules: 20})
	servers := []server{startOctokit(b), hookcell}
	l := load{payloads: pullRequests(b), connections: connections, duration: roundTime}
	l.rate = alternate(b, l, byRate, servers[0])[0].perSecond / 2
	row := table("Server", "Deliveries/s", "Median", "p99")
	for i, r := range alternate(b, l, byP99, servers...) {
		row("%s | %.0f | %s | %s", servers[i].name, r.perSecond, milliseconds(r.percentile(50)), milliseconds(r.percentile(99)))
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
	for i, r := range alternate(b, load{payloads: ofSize(real, 25_000_000), connections: 1, count: 1}, byRate, servers...) {
		row("%s | %.0f ms | %d MiB", servers[i].name, 1000/r.perSecond, servers[i].memory(b, "VmHWM")-idle[i])
	}
}
