package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

type run = func(context.Context, abi.Delivery) (*abi.SessionRequest, error)

type fixture struct {
	*host.Host
	t        *testing.T
	settings map[string]string
	logMu    sync.Mutex
	logged   bytes.Buffer
}

func open(t *testing.T) *fixture {
	f := &fixture{t: t, settings: map[string]string{"data": t.TempDir(), "database": storetest.URL(t)}}
	f.reopen()
	return f
}

func (f *fixture) reopen() {
	logger := hclog.New(&hclog.LoggerOptions{Output: &f.logged, Mutex: &f.logMu, Level: hclog.Debug})
	h, err := host.Open(f.t.Context(), host.Options{Settings: f.settings, Logger: logger})
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, h.Close()) })
	f.Host = h
}

func (f *fixture) log() string {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return f.logged.String()
}

func (f *fixture) register(id string, run run) func() {
	dispose, err := f.Register(host.Rule{ID: id, Kind: "github", Run: run})
	require.NoError(f.t, err)
	return dispose
}

func (f *fixture) workspace() string { return filepath.Join(f.settings["data"], "workspaces") }

func (f *fixture) match(context.Context, abi.Delivery) (*abi.SessionRequest, error) {
	return &abi.SessionRequest{WorkspacePath: f.workspace(), Title: "t", Prompt: "p", AgentPreset: "standard", PermissionPreset: "read-only"}, nil
}

func delivery(id string) abi.Delivery {
	return abi.Delivery{Kind: "github", Source: "main", DeliveryID: id, Event: abi.Event{Name: "ping", Payload: []byte(`{"n":1}`)}}
}

// outcomes waits for a delivery to settle.
func (f *fixture) outcomes(deliveryID string) string {
	var got api.Delivery
	require.Eventually(f.t, func() bool {
		got, _ = api.DeliveriesGet.Call(f.t.Context(), f.Client(), api.DeliveryRef{ID: deliveryID})
		return got.Status == api.DeliveryDone
	}, hosttest.Patience, 5*time.Millisecond)
	var all []string
	for _, o := range got.Outcomes {
		all = append(all, o.RuleID+"="+string(o.Status))
	}
	return strings.Join(all, " ")
}

func (f *fixture) sessions() []api.Session {
	page, err := api.SessionsList.Call(f.t.Context(), f.Client(), api.SessionsListInput{})
	require.NoError(f.t, err)
	return page.Items
}

// untilCancelled is a rule that matches, but only once it has been told to stop.
func (f *fixture) untilCancelled(started chan<- struct{}, ended *atomic.Bool) run {
	return func(ctx context.Context, d abi.Delivery) (*abi.SessionRequest, error) {
		started <- struct{}{}
		<-ctx.Done()
		time.Sleep(10 * time.Millisecond)
		ended.Store(true)
		return f.match(ctx, d)
	}
}

func TestRegisterRefusals(t *testing.T) {
	f := open(t)
	dispose := f.register("taken", f.match)
	for want, rule := range map[string]host.Rule{
		`webhook rule id must be a non-empty string`:       {ID: " ", Kind: "github", Run: f.match},
		`webhook rule "a" kind must be a non-empty string`: {ID: "a", Kind: "\t", Run: f.match},
		`webhook rule "a" needs a Run function`:            {ID: "a", Kind: "github"},
		`webhook rule "taken" is already registered`:       {ID: "taken", Kind: "gitlab", Run: f.match},
	} {
		_, err := f.Register(rule)
		require.EqualError(t, err, want)
	}
	dispose()
	f.register("taken", f.match)
	dispose()
	require.NoError(t, f.Dispatch(delivery("d")))
	require.Equal(t, "taken=session", f.outcomes("d"), "a stale disposer removed its successor")

	require.NoError(t, f.Close())
	_, err := f.Register(host.Rule{ID: "late", Kind: "github", Run: f.match})
	require.EqualError(t, err, "webhook runtime is closing")
	require.ErrorIs(t, f.Dispatch(delivery("late")), host.ErrClosing)
}

func TestDispatchRefusals(t *testing.T) {
	f := open(t)
	for want, spoil := range map[string]func(*abi.Delivery){
		"kind must be a non-empty string":       func(d *abi.Delivery) { d.Kind = "" },
		"source must be a non-empty string":     func(d *abi.Delivery) { d.Source = " " },
		"deliveryId must be a non-empty string": func(d *abi.Delivery) { d.DeliveryID = "" },
		"event name must be UTF-8":              func(d *abi.Delivery) { d.Event.Name = "\x00" },
		"receivedAt must be a non-negative":     func(d *abi.Delivery) { d.ReceivedAt = -1 },
		"payload is not valid JSON":             func(d *abi.Delivery) { d.Event.Payload = []byte(`{`) },
	} {
		d := delivery("d")
		spoil(&d)
		require.ErrorContains(t, f.Dispatch(d), want)
	}
}

func TestEachRuleSeesTheDeliveryAsDispatched(t *testing.T) {
	f := open(t)
	changed, seen := make(chan struct{}), make(chan string, 2)
	for _, id := range []string{"a", "b"} {
		f.register(id, func(_ context.Context, d abi.Delivery) (*abi.SessionRequest, error) {
			<-changed
			seen <- string(d.Event.Payload)
			clear(d.Event.Payload)
			return nil, nil
		})
	}
	d := delivery("d")
	require.NoError(t, f.Dispatch(d))
	clear(d.Event.Payload)
	close(changed)
	require.Equal(t, []string{`{"n":1}`, `{"n":1}`}, []string{<-seen, <-seen})
}

func TestRulesAreIndependent(t *testing.T) {
	f := open(t)
	f.register("errs", func(context.Context, abi.Delivery) (*abi.SessionRequest, error) { return nil, errors.New("no luck") })
	f.register("panics", func(context.Context, abi.Delivery) (*abi.SessionRequest, error) { panic("ouch") })
	f.register("overreaches", func(ctx context.Context, d abi.Delivery) (*abi.SessionRequest, error) {
		request, _ := f.match(ctx, d)
		request.WorkspacePath = "/"
		return request, nil
	})
	f.register("works", f.match)
	never := func(context.Context, abi.Delivery) (*abi.SessionRequest, error) { panic("called") }
	for _, rule := range []host.Rule{{ID: "pushes", Kind: "github", Events: []string{"push"}, Run: never}, {ID: "other", Kind: "gitlab", Run: never}} {
		_, err := f.Register(rule)
		require.NoError(t, err)
	}

	require.NoError(t, f.Dispatch(delivery("d")))
	require.Equal(t, "errs=failed overreaches=refused panics=failed pushes=filtered works=session", f.outcomes("d"))
	require.Equal(t, 3, strings.Count(f.log(), "[WARN]"))
	require.Contains(t, f.log(), `rule failed: provider=github source=main delivery=d rule=errs error="no luck"`)

	require.NoError(t, f.Dispatch(delivery("d")))
	require.Contains(t, f.outcomes("d"), "works=duplicate")
	require.Len(t, f.sessions(), 1)
}

func TestOneRulesCallsOverlap(t *testing.T) {
	f := open(t)
	var both sync.WaitGroup
	both.Add(2)
	f.register("a", func(context.Context, abi.Delivery) (*abi.SessionRequest, error) {
		both.Done()
		both.Wait()
		return nil, nil
	})
	require.NoError(t, f.Dispatch(delivery("first")))
	require.NoError(t, f.Dispatch(delivery("second")))
	require.Equal(t, "a=no-match", f.outcomes("first"))
}

func TestDisposalCancelsWaitsAndMakesNoSession(t *testing.T) {
	f := open(t)
	started, ended := make(chan struct{}), &atomic.Bool{}
	dispose := f.register("slow", f.untilCancelled(started, ended))
	require.NoError(t, f.Dispatch(delivery("d")))
	<-started

	dispose()
	require.True(t, ended.Load())
	dispose()
	require.Equal(t, "slow=removed", f.outcomes("d"))
	require.Empty(t, f.sessions())
	require.Contains(t, f.log(), "[DEBUG] rule stopped after disposal")
	require.NotContains(t, f.log(), "[WARN]")
}

func TestCloseLeavesOnlyUnsettledCallsPending(t *testing.T) {
	f := open(t)
	started, quickCalls := make(chan struct{}), atomic.Int32{}
	quick := func(context.Context, abi.Delivery) (*abi.SessionRequest, error) {
		quickCalls.Add(1)
		return nil, errors.New("settled")
	}
	f.register("quick", quick)
	f.register("slow", f.untilCancelled(started, &atomic.Bool{}))
	require.NoError(t, f.Dispatch(delivery("d")))
	<-started
	require.Eventually(t, func() bool { return strings.Contains(f.log(), "settled") }, hosttest.Patience, time.Millisecond)
	require.NoError(t, f.Close())

	f.reopen()
	require.Empty(t, f.sessions())
	f.register("quick", quick)
	f.register("slow", f.match)
	require.Equal(t, "quick=failed slow=session", f.outcomes("d"))
	require.EqualValues(t, 1, quickCalls.Load())
}

func TestLoadModule(t *testing.T) {
	f := open(t)
	_, err := f.LoadModule(t.Context(), []byte("package main"))
	require.Error(t, err)

	wasm, err := os.ReadFile(hosttest.GoRule(t, "rules-examples/review"))
	require.NoError(t, err)
	module, err := f.LoadModule(t.Context(), wasm)
	require.NoError(t, err)
	config := fmt.Appendf(nil, `{"repository": "acme/api", "workspacePath": %q}`, f.workspace())
	defer module.Close()
	dispose, err := f.Register(host.Rule{ID: "review", Kind: "github", Module: module, Config: config})
	require.NoError(t, err)
	defer dispose()

	d := delivery("d")
	d.Event = abi.Event{Name: "pull_request", Payload: hosttest.PullRequest(t, 7)}
	require.NoError(t, f.Dispatch(d))
	require.Equal(t, "review=session", f.outcomes("d"))
	require.Equal(t, "Review acme/api#7", f.sessions()[0].Title)
}

func TestServeTakesWebhooksForARegisteredRule(t *testing.T) {
	t.Setenv("GITHUB_WEBHOOK_SECRET", hosttest.Secret)
	f := &fixture{t: t, settings: map[string]string{
		"data": t.TempDir(), "database": storetest.URL(t), "ingress.listen": "127.0.0.1:0", "admin.listen": "127.0.0.1:0",
	}}
	f.reopen()
	f.register("all", f.match)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- f.Serve(ctx) }()

	var ingress []byte
	require.Eventually(t, func() bool {
		ingress, _ = os.ReadFile(filepath.Join(f.settings["data"], "ingress-url"))
		return len(ingress) > 0
	}, hosttest.Patience, 5*time.Millisecond)
	status, err := hosttest.Post(strings.TrimSpace(string(ingress))+"/github", "github", "ping", "d", []byte(`{}`))
	require.NoError(t, err)
	require.Equal(t, http.StatusAccepted, status)
	require.Equal(t, "all=session", f.outcomes("d"))

	stop()
	require.NoError(t, <-served)
	require.ErrorIs(t, f.Dispatch(delivery("late")), host.ErrClosing)
}
