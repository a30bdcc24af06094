package dispatch

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/cluster"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a runtime on a real journal, whose sessions are only noted.
type fixture struct {
	*Runtime
	t *testing.T

	mu       sync.Mutex
	requests []session.Request
	// storeErr fails the next attempt to create sessions.
	storeErr error
}

func start(t *testing.T, change ...func(*Options)) *fixture {
	return startOn(t, storetest.Open(t), t.TempDir(), change...)
}

// startOn is a new process of the node that has the folder.
func startOn(t *testing.T, db *store.DB, folder string, change ...func(*Options)) *fixture {
	node, err := cluster.Join(t.Context(), db, folder)
	require.NoError(t, err)
	j, err := journal.Open(t.Context(), journal.Options{DB: db, Node: node.ID(), Logger: hclog.NewNullLogger()})
	require.NoError(t, err)
	f := &fixture{t: t}
	options := Options{
		DB: db, Journal: j, CacheBytes: 1 << 20, Logger: hclog.NewNullLogger(),
		CreateSessions: f.create, Removed: func(_ context.Context, id string) (bool, error) { return id == "removed", nil },
	}
	for _, change := range change {
		change(&options)
	}
	f.Runtime = New(options)
	t.Cleanup(func() {
		f.Close()
		require.NoError(t, j.Close())
	})
	return f
}

func (f *fixture) recover() {
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(f.t.Context()) })
	f.t.Cleanup(running.Wait)
}

func (f *fixture) create(_ context.Context, requests []session.Request) (results []session.Result, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err, f.storeErr = f.storeErr, nil; err != nil {
		return nil, err
	}
	f.requests = append(f.requests, requests...)
	for _, r := range requests {
		results = append(results, session.Result{Status: session.Created, SessionID: "session-" + r.Delivery.DeliveryID})
	}
	return results, nil
}

// asked lists the deliveries for which a rule asked for a session, in order.
func (f *fixture) asked(ruleID string) (numbers []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.requests {
		if r.RuleID == ruleID {
			number, _ := strconv.Atoi(r.Delivery.DeliveryID)
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// matching is a rule that asks for a session once gate, if any, is closed.
func matching(id string, version int, gate <-chan struct{}) Rule {
	return Rule{ID: id, Version: version, Kind: "github",
		Run: func(ctx context.Context, _ *document.Document, _ *sandbox.Trace) (sandbox.Result, error) {
			if gate != nil {
				select {
				case <-gate:
				case <-ctx.Done():
					return sandbox.Result{}, ctx.Err()
				}
			}
			return sandbox.Result{Answer: []byte(`{}`)}, nil
		}}
}

func (f *fixture) register(rule Rule) *Registration {
	registration, err := f.Register(rule)
	require.NoError(f.t, err)
	return registration
}

func delivery(number int) abi.Delivery {
	return abi.Delivery{Kind: "github", Source: "main", DeliveryID: strconv.Itoa(number), ReceivedAt: int64(number),
		Event: abi.Event{Name: "ping", Payload: []byte(`{}`)}}
}

// dispatch sends deliveries 1 to count, and returns those numbers.
func (f *fixture) dispatch(count int) (numbers []int) {
	for number := 1; number <= count; number++ {
		require.NoError(f.t, f.Dispatch(delivery(number)))
		numbers = append(numbers, number)
	}
	return numbers
}

func (f *fixture) await(done func() bool) {
	f.t.Helper()
	require.Eventually(f.t, done, patience, 2*time.Millisecond)
}

func (f *fixture) backlog() map[string]int64 {
	backlog, err := f.Journal.Backlog(f.t.Context())
	counts := map[string]int64{}
	for _, b := range backlog {
		counts[b.RuleID] = b.Calls
	}
	if err != nil {
		counts[err.Error()] = 1
	}
	return counts
}

func (f *fixture) awaitSettled() {
	f.t.Helper()
	f.await(func() bool { return len(f.backlog()) == 0 && f.airborne.Load() == 0 })
}

func (f *fixture) outcomes(id int64) []api.Outcome {
	delivery, err := f.Journal.Get(f.t.Context(), id)
	require.NoError(f.t, err)
	return delivery.Outcomes
}
