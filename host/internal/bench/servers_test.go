//go:build tools && linux

package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// server is a process under test.
type server struct {
	name    string
	address string
	pid     int
	// settle, if set, returns once all acknowledged work is done.
	settle func(acknowledged int64)
}

// result is one run of a load on a server.
type result struct {
	perSecond float64
	cpu       time.Duration // for each delivery
	latencies []time.Duration
}

func (s server) measure(b *testing.B, l load) result {
	cpu, start := s.cpuTime(b), time.Now()
	latencies := l.run(b, s.address)
	if s.settle != nil {
		s.settle(int64(len(latencies)))
	}
	return result{float64(len(latencies)) / time.Since(start).Seconds(), (s.cpuTime(b) - cpu) / time.Duration(len(latencies)), latencies}
}

func (r result) percentile(p float64) time.Duration {
	return r.latencies[int(float64(len(r.latencies))*p/100)]
}

// takeTurns measures each server in turn, after a round to warm up.
func takeTurns(b *testing.B, nextLoad func() load, rounds int, servers ...server) [][]result {
	results := make([][]result, len(servers))
	for round := range rounds + 1 {
		l := nextLoad()
		for i, s := range servers {
			if r := s.measure(b, l); round > 0 {
				results[i] = append(results[i], r)
			}
		}
	}
	return results
}

// overall returns the median rate of the rounds, with the latencies of them all.
func overall(rounds []result) result {
	slices.SortFunc(rounds, func(x, y result) int { return cmp.Compare(x.perSecond, y.perSecond) })
	all := rounds[len(rounds)/2]
	all.latencies = nil
	for _, r := range rounds {
		all.latencies = append(all.latencies, r.latencies...)
	}
	slices.Sort(all.latencies)
	return all
}

// alternate returns each server's result over five rounds.
func alternate(b *testing.B, l load, servers ...server) (results []result) {
	for _, rounds := range takeTurns(b, func() load { return l }, 5, servers...) {
		results = append(results, overall(rounds))
	}
	return results
}

func (s server) cpuTime(b *testing.B) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.pid))
	require.NoError(b, err)
	_, after, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(after)
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond
}

func (s server) memory(b *testing.B, field string) int {
	return int(hosttest.MemoryMiB(b, s.pid, field))
}

func (s server) resetPeakMemory(b *testing.B) {
	require.NoError(b, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", s.pid), []byte("5"), 0))
}

func startPeer(b *testing.B, name string, command func(port string) *exec.Cmd) server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	address := listener.Addr().String()
	require.NoError(b, listener.Close())
	_, port, _ := net.SplitHostPort(address)

	process := command(port)
	process.Env, process.Stderr = []string{"PORT=" + port, "SECRET=" + hosttest.Secret}, os.Stderr
	require.NoError(b, process.Start())
	b.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	require.Eventually(b, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, hosttest.Patience, 10*time.Millisecond)
	return server{name: name, address: address, pid: process.Process.Pid}
}

func startFloor(b *testing.B, name string, args ...string) server {
	return startPeer(b, name, func(string) *exec.Cmd { return exec.Command(hosttest.Program(b, "host/internal/bench/floor"), args...) })
}

func startOctokit(b *testing.B) server {
	script, err := os.ReadFile("testdata/octokit.mjs")
	require.NoError(b, err)
	return startPeer(b, "@octokit/webhooks, 20 handlers", func(string) *exec.Cmd {
		node := exec.Command("node", "--input-type=module")
		node.Dir, node.Stdin = hosttest.Tool(b, ".."), strings.NewReader(string(script))
		return node
	})
}

func startDebianWebhook(b *testing.B) server {
	hooks := filepath.Join(b.TempDir(), "hooks.json")
	require.NoError(b, os.WriteFile(hooks, []byte(`[{"id": "github", "execute-command": "/bin/true", "trigger-rule": {"and": [
		{"match": {"type": "payload-hmac-sha256", "secret": "`+hosttest.Secret+`", "parameter": {"source": "header", "name": "X-Hub-Signature-256"}}},
		{"match": {"type": "value", "value": "acme/service-0", "parameter": {"source": "payload", "name": "repository.full_name"}}}]}}]`), 0o600))
	return startPeer(b, "Debian webhook", func(port string) *exec.Cmd {
		return exec.Command("webhook", "-hooks", hooks, "-ip", "127.0.0.1", "-port", port, "-urlprefix", "")
	})
}

// setup is a hookcell to measure.
type setup struct {
	config string
	rules  int
	readID bool
	// agent is the preset that a match asks for; default standard.
	agent string
	// database is the URL of PostgreSQL, or empty for SQLite.
	database string
}

// distinctModules is how many rules have a module, and so an instance, of their own.
const distinctModules = 20

func startHookcell(b *testing.B, name string, s setup) (server, *hosttest.Host) {
	h := hosttest.Start(b, hosttest.Options{Config: s.config, Database: s.database})
	for i := range s.rules {
		addRule(b, h, i, s)
	}
	syscall.Sync() // the uploads' writes are no part of what is measured
	var expected int64
	return server{name: name, address: strings.TrimPrefix(h.IngressURL, "http://"), pid: h.PID(), settle: func(acknowledged int64) {
		h.AwaitSettled()
		// With the journal off, only a rule's own count shows that it has caught up.
		expected += acknowledged
		awaitCalls(h, expected)
	}}, h
}

func awaitCalls(h *hosttest.Host, count int64) {
	h.Await("the first rule to have seen every delivery", func() bool {
		stats := hosttest.Call(h, api.RulesGet, api.RuleRef{ID: "rule-0"}).Stats
		return stats.Calls+stats.Cached >= count
	})
}

func addRule(b *testing.B, h *hosttest.Host, number int, s setup) {
	in := api.RuleAddInput{ID: fmt.Sprint("rule-", number), Kind: "github", Module: ruleModule(b, number%distinctModules)}
	preset := "standard"
	if s.agent != "" {
		preset, in.Grants = s.agent, api.Grants{Agents: []string{s.agent}, Workspaces: []string{h.Workspace}}
	}
	in.Config = fmt.Appendf(nil, `{"repository": "acme/service-%d", "readID": %t, "workspacePath": %q, "agentPreset": %q}`,
		number, s.readID, h.Workspace, preset)
	hosttest.Call(h, api.RulesAdd, in)
}

// ruleModule returns the benchmarks' rule, with a prompt that makes it a module of its own.
func ruleModule(b *testing.B, number int) []byte {
	wasm, err := os.ReadFile(hosttest.GoRule(b, "host/internal/bench/rule"))
	require.NoError(b, err)
	distinct := bytes.Replace(wasm, []byte("Review the pull request."), fmt.Appendf(nil, "Review pull request %04d", number), 1)
	require.NotEqual(b, wasm, distinct)
	return distinct
}

// table prints a Markdown table's heading, and returns the function that adds a row.
func table(columns ...string) func(format string, args ...any) {
	fmt.Printf("\n| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
	return func(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
