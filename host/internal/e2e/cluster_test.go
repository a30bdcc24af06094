//go:build tools

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/pgtest"
)

func startPostgres(t testing.TB) *pgtest.Server {
	server, err := pgtest.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

const keyedRule = "host/internal/e2e/testdata/keyed"

// keyedCluster is hosts on one database and one workspace, with the rule keyed.
type keyedCluster struct {
	postgres *pgtest.Server
	config   string
	nodes    []*hosttest.Host
}

func startCluster(t testing.TB, size int, config string) *keyedCluster {
	workspace := t.TempDir()
	c := &keyedCluster{postgres: startPostgres(t), config: fmt.Sprintf("workspaces: {roots: [%q]}\n%s", workspace, config)}
	for range size {
		c.nodes = append(c.nodes, hosttest.Start(t, hosttest.Options{Database: c.postgres.URL, Config: c.config}))
	}
	c.nodes[0].CLI("rules", "add", "keyed", hosttest.GoRule(t, keyedRule), "--kind", "github",
		"--config", fmt.Sprintf(`{"workspacePath": %q}`, workspace), "--agent", "agent", "--workspace", workspace)
	for _, node := range c.nodes {
		node.Await("the rule to reach a node", func() bool { return runsKeyed(node) })
	}
	return c
}

func runsKeyed(node *hosttest.Host) bool {
	return strings.Contains(scrape(node), `hookcell_rule_cached_total{rule="keyed"}`)
}

// balancer sends each delivery to one node after another until one acknowledges it.
type balancer struct {
	urls    []atomic.Value
	retries atomic.Int64
}

func (b *balancer) deliver(t *testing.T, node int, id, payload string) {
	for ; t.Context().Err() == nil; node++ {
		url := b.urls[node%len(b.urls)].Load().(string)
		if status, _ := hosttest.Post(url+"/github", "github", "push", id, []byte(payload)); status == http.StatusAccepted {
			return
		}
		b.retries.Add(1)
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAClusterLosesNothingAndKeepsItsLimitsThroughCrashes(t *testing.T) {
	const deliveries, matchEvery, keys, perDay, concurrent = 20_000, 10, 5, 250, 3
	agents := startWitness(t)
	c := startCluster(t, 3, fmt.Sprintf("agentPresets: {agent: %s}\nlimits: {sessions: {concurrent: %d, perDay: %d, perRulePerHour: 10000}}",
		agents.preset(), concurrent, perDay))
	front := &balancer{urls: make([]atomic.Value, len(c.nodes))}
	for i, node := range c.nodes {
		front.urls[i].Store(node.IngressURL)
	}
	crash := func(i int) {
		c.nodes[i].Kill()
		c.nodes[i].Restart()
		front.urls[i].Store(c.nodes[i].IngressURL)
	}
	faults := map[int]func(){
		3_000: func() { crash(0) },
		5_000: func() { crash(1) },
		8_000: func() {
			require.NoError(t, c.postgres.Crash())
			c.nodes[0].Await("the node to be unready", func() bool { return statusOf(c.nodes[0], "/ready", "") == http.StatusServiceUnavailable })
			c.nodes[0].Await("the API to say 503", func() bool {
				return statusOf(c.nodes[0], "/v1/sessions", hosttest.Token) == http.StatusServiceUnavailable
			})
			require.NoError(t, c.postgres.Restart())
		},
		11_000: c.nodes[2].Kill, // for good: the others must take over its work
		14_000: func() { crash(0) },
		17_000: func() { crash(1) },
	}

	// The buffer keeps the senders busy while a fault is made.
	numbers, want := make(chan int, 1000), map[string]int{}
	var senders sync.WaitGroup
	for range 48 {
		senders.Go(func() {
			for n := range numbers {
				id, payload := strconv.Itoa(n), fmt.Sprintf(`{"n": %d}`, n)
				if n%matchEvery == 0 {
					payload = fmt.Sprintf(`{"key": "k%d"}`, n/matchEvery%keys)
				}
				var twin sync.WaitGroup
				if n%7 == 0 {
					twin.Go(func() { front.deliver(t, n+1, id, payload) })
				}
				front.deliver(t, n, id, payload)
				twin.Wait()
			}
		})
	}
	for n := range deliveries {
		if fault := faults[n]; fault != nil {
			fault()
		}
		if numbers <- n; n%matchEvery == 0 {
			want[strconv.Itoa(n)] = 1
		}
	}
	close(numbers)
	senders.Wait()

	h := c.nodes[0]
	h.AwaitSettled()
	h.Await("the budget to run out", func() bool {
		usage := hosttest.Call(h, api.SessionsUsage, api.SessionsUsageInput{})
		return usage.Counts[api.SessionHeld] > 0 && usage.Concurrent.Used == 0
	})
	require.Equal(t, want, sessionsByDelivery(h))
	require.Len(t, journalledIDs(h), deliveries)

	usage := hosttest.Call(h, api.SessionsUsage, api.SessionsUsageInput{})
	started, together := agents.check(t)
	t.Logf("%d retries by senders; %d agents seen, at most %d at once; sessions: %v", front.retries.Load(), started, together, usage.Counts)
	require.EqualValues(t, perDay, usage.Sessions.Used)
	require.EqualValues(t, perDay, usage.Counts[api.SessionSucceeded]+usage.Counts[api.SessionInterrupted], "an agent failed")
	require.LessOrEqual(t, started, perDay)
	require.GreaterOrEqual(t, int64(started), usage.Counts[api.SessionSucceeded])
	require.LessOrEqual(t, together, concurrent)
}

func TestAFrozenNodeIsTakenOverAndComesBack(t *testing.T) {
	database := startPostgres(t).URL
	frozen := hosttest.Start(t, hosttest.Options{Database: database})
	frozen.AddReview("review", nil)
	other := hosttest.Start(t, hosttest.Options{Database: database, Config: fmt.Sprintf("workspaces: {roots: [%q]}", frozen.Workspace)})
	acknowledged := streamUntilRefused(t, frozen, "", func() {
		frozen.Signal(syscall.SIGSTOP) // most likely with the journal's lock in hand
		other.Await("a delivery to be taken", func() bool {
			status, _ := hosttest.Post(other.IngressURL+"/github", "github", "pull_request", "meanwhile", hosttest.PullRequest(t, 1))
			return status == http.StatusAccepted
		})
		other.AwaitSettled()
		frozen.Signal(syscall.SIGCONT)
		frozen.Await("readiness", func() bool { return statusOf(frozen, "/ready", "") == http.StatusOK })
		frozen.Stop()
	})
	other.AwaitSettled()
	requireOneSessionEach(t, other, append(acknowledged, "meanwhile"))
}

// BenchmarkRuleChangeReachesAnotherNode fails if one takes more than two seconds.
// The first removal finds that node still compiling the rule.
func BenchmarkRuleChangeReachesAnotherNode(b *testing.B) {
	c := startCluster(b, 2, "agentPresets: {agent: {type: inbox}}")
	var slowest time.Duration
	change := func(runs bool, args ...string) {
		c.nodes[0].CLI(args...)
		answered := time.Now()
		c.nodes[1].Await("the change", func() bool { return runsKeyed(c.nodes[1]) == runs })
		slowest = max(slowest, time.Since(answered))
	}
	for b.Loop() {
		change(false, "rules", "remove", "keyed", "--yes")
		change(true, "rules", "add", "keyed", hosttest.GoRule(b, keyedRule), "--kind", "github")
	}
	b.ReportMetric(slowest.Seconds(), "slowest-s")
	require.Less(b, slowest, 2*time.Second)
}

func TestAnyNodeTakesAnyCall(t *testing.T) {
	c := startCluster(t, 2, "agentPresets: {agent: {type: exec, command: [sleep, '600']}}")
	a, b := c.nodes[0], c.nodes[1]

	revocable := hosttest.Call(a, api.TokensCreate, api.TokenCreateInput{Name: "metrics", Scopes: []api.Scope{api.ScopeMetricsRead}})
	require.Equal(t, http.StatusOK, statusOf(b, "/metrics", revocable.Secret))
	hosttest.Call(a, api.TokensRevoke, api.TokenRef{ID: revocable.ID})
	require.Equal(t, http.StatusUnauthorized, statusOf(b, "/metrics", revocable.Secret))

	update := []string{"rules", "limit", "keyed", "--per-hour", "5", "--idempotency-key", "the-same-key-on-both-nodes"}
	a.CLI(update...)
	a.CLI("rules", "limit", "keyed", "--per-hour", "6")
	b.CLI(update...)
	require.Equal(t, 6, hosttest.Call(b, api.RulesGet, api.RuleRef{ID: "keyed"}).Limits.PerHour)

	// A delivery at an ingress node, whose agent is followed and cancelled from afar.
	edge := hosttest.Start(t, hosttest.Options{Database: c.postgres.URL, Config: c.config + "\ningress: {only: true}"})
	edge.Send("push", "from-the-edge", []byte(`{"key": "k"}`))
	awaitSessionCounts(a, map[api.SessionStatus]int64{api.SessionRunning: 1})
	require.False(t, runsKeyed(edge))
	running, far := a.Sessions()[0], a
	if strings.HasPrefix(strings.ToLower(a.DataFile("node-name")), running.Node) {
		far = b
	}

	ref, last := api.SessionRef{ID: running.ID}, ""
	err := api.SessionsLogs.Call(t.Context(), far.Client, api.SessionLogsInput{SessionRef: ref, Follow: true},
		func(event api.SessionEvent) (err error) {
			if event.Type == api.SessionEventStatus {
				last = event.Text
			}
			if event.Text == string(api.SessionRunning) {
				_, err = api.SessionsCancel.Call(t.Context(), edge.Client, api.SessionStopInput{SessionRef: ref})
			}
			return err
		})
	require.NoError(t, err)
	require.EqualValues(t, api.SessionCancelled, last)
	a.Await("the agent to end", func() bool { return hosttest.Call(a, api.SessionsUsage, api.SessionsUsageInput{}).Concurrent.Used == 0 })

	b.CLI("rules", "remove", "keyed", "--yes")
	a.Await("the rule to go", func() bool { return !runsKeyed(a) })
}

func TestAHostMovesFromSQLiteToPostgreSQL(t *testing.T) {
	postgres := startPostgres(t)
	h := hosttest.Start(t, hosttest.Options{SQLite: true})
	h.AddReview("review", nil)
	h.Send("pull_request", "before", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	before := h.Sessions()
	h.WriteConfig("database: " + postgres.URL)
	require.Contains(t, h.CLIError("restore", "data"), "another hookcell process is using the data folder")

	h.Stop()
	h.CLI("restore", "data")
	require.Contains(t, h.CLIError("restore", "data"), "the PostgreSQL database is in use")
	require.Contains(t, h.CLIError("backup", "copy"), "pg_dump")
	h.WriteFile("data/hookcell.db", "no longer read")
	h.Restart()

	require.Equal(t, before, h.Sessions())
	h.Send("pull_request", "before", hosttest.PullRequest(t, 1))
	h.Send("pull_request", "after", hosttest.PullRequest(t, 2))
	h.AwaitSettled()
	require.Equal(t, map[string]int{"before": 1, "after": 1}, sessionsByDelivery(h))
}

// BenchmarkCopyAHost copies hosts in which every delivery has made a session.
func BenchmarkCopyAHost(b *testing.B) {
	for _, size := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint("sessions=", size), func(b *testing.B) {
			h := hosttest.Start(b, hosttest.Options{SQLite: true})
			h.AddReview("review", nil)
			payload := hosttest.PullRequest(b, 1)
			var senders errgroup.Group
			senders.SetLimit(32)
			for n := range size {
				senders.Go(func() error {
					_, err := hosttest.Post(h.IngressURL+"/github", "github", "pull_request", strconv.Itoa(n), payload)
					return err
				})
			}
			require.NoError(b, senders.Wait())
			h.AwaitSettled()
			measure := func(unit string, args ...string) {
				start := time.Now()
				h.CLI(args...)
				b.ReportMetric(time.Since(start).Seconds(), unit)
			}
			measure("backup-s", "backup", "copy")
			measure("restore-s", "restore", "copy", "--data", "restored")
			h.WriteConfig("database: " + startPostgres(b).URL)
			measure("to-postgres-s", "restore", "copy", "--data", "moved")
			b.ReportMetric(0, "ns/op")
		})
	}
}
