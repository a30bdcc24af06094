//go:build tools && linux

package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// middle is the median round of one server.
func middle(b *testing.B, s server, l load) result { return alternate(b, l, s)[0] }

func BenchmarkManyRules(b *testing.B) {
	payloads := pullRequests(b)
	row := table("Rules", "Deliveries/s", "CPU each", "Deliveries/s if every rule runs", "CPU for each rule")
	for _, rules := range []int{1, 20, 200, 2000} {
		var results []result
		for _, readID := range []bool{false, true} {
			s, h := startHookcell(b, "", setup{rules: rules, readID: readID})
			l := load{payloads: payloads, connections: connections, duration: time.Second}
			if readID {
				// Acknowledgements outrun the rules, so a second's worth would take minutes to settle.
				l.duration, l.count = 0, int64(min(200_000/rules, 10_000))
			} else {
				// Many rules need more than one round to fill their null caches.
				s.measure(b, load{payloads: payloads, connections: connections, count: variants})
			}
			results = append(results, middle(b, s, l))
			h.Stop()
		}
		row("%d | %.0f | %d µs | %.0f | %.1f µs", rules, results[0].perSecond, results[0].cpu.Microseconds(),
			results[1].perSecond, results[1].cpu.Seconds()*1e6/float64(rules))
	}
}

func BenchmarkPayloadSize(b *testing.B) {
	s, _ := startHookcell(b, "", setup{rules: 20})
	real := pullRequests(b)
	row := table("Payload", "Deliveries/s", "CPU each", "CPU for each KB")
	for _, kilobytes := range []int{1, 25, 250, 2500, 25_000} {
		r := middle(b, s, load{payloads: ofSize(real, kilobytes*1000), connections: min(connections, 50_000/kilobytes), duration: time.Second})
		row("%d KB | %.0f | %d µs | %.1f µs", kilobytes, r.perSecond, r.cpu.Microseconds(), r.cpu.Seconds()*1e6/float64(kilobytes))
	}
}

func BenchmarkFullJournal(b *testing.B) {
	empty, _ := startHookcell(b, "Empty at first", setup{rules: 20})
	full, _ := startHookcell(b, "A million deliveries", setup{rules: 20})
	l := load{payloads: pullRequests(b), connections: connections, duration: time.Second}
	full.measure(b, load{payloads: l.payloads, connections: connections, count: 1_000_000})
	servers := []server{empty, full}
	row := table("Journal", "Deliveries/s", "CPU each")
	for i, r := range alternate(b, l, servers...) {
		row("%s | %.0f | %d µs", servers[i].name, r.perSecond, r.cpu.Microseconds())
	}
}

func BenchmarkIdle(b *testing.B) {
	payloads := pullRequests(b)
	row := table("Go rules", "Warm start, until listening", "Until every rule has answered", "Resident memory afterwards")
	for _, rules := range []int{1, distinctModules} {
		s, h := startHookcell(b, "", setup{rules: rules, readID: true})
		h.Stop()
		start := time.Now()
		h.Restart()
		listening := time.Since(start)
		h.Send("pull_request", fmt.Sprint(rules), payloads[0].body)
		h.AwaitSettled()
		answered := time.Since(start)
		time.Sleep(5 * time.Second) // to be idle
		s.pid = h.PID()
		row("%d | %s | %s | %d MiB", rules, milliseconds(listening), milliseconds(answered), s.memory(b, "VmRSS"))
	}
}

// BenchmarkSpinningRule adds a rule that runs to its deadline on every delivery.
func BenchmarkSpinningRule(b *testing.B) {
	s, h := startHookcell(b, "", setup{rules: 1, readID: true})
	// The spinning rule's backlog never settles.
	var sent int64
	s.settle = func(acknowledged int64) {
		sent += acknowledged
		awaitCalls(h, sent)
	}
	l := load{payloads: pullRequests(b), connections: connections, duration: roundTime, rate: 1000}
	row := table("Beside one quick rule", "Settled by it, per second", "Median to acknowledge", "p99")
	measure := func(name string) {
		r := alternate(b, l, s)[0]
		row("%s | %.0f | %s | %s", name, r.perSecond, milliseconds(r.percentile(50)), milliseconds(r.percentile(99)))
	}
	measure("Nothing")
	loop, err := os.ReadFile(hosttest.Path("host/internal/sandbox/testdata/loop.wasm"))
	require.NoError(b, err)
	hosttest.Call(h, api.RulesAdd, api.RuleAddInput{ID: "spin", Kind: "github", Module: loop})
	measure("A spinning rule")
}
