package ingress

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/secret"
	"github.com/hookcell/hookcell/host/internal/sources"
)

// warnInterval keeps a flood of requests from becoming a flood of log lines.
const warnInterval = 5 * time.Second

type route struct {
	config  sources.Config
	adapter adapters.Adapter
	secret  *secret.Source
	limit   int64
	*tally
}

// tally outlives a route when the config is reloaded.
type tally struct {
	accepted atomic.Int64

	mu sync.Mutex
	// refusals has the most recent first. Adapters have a fixed set of reasons.
	refusals []api.Refusal
	warnedAt time.Time
}

func newRoute(config sources.Config, earlier []*route) (*route, error) {
	adapter, err := config.Adapter()
	if err != nil {
		return nil, err
	}
	r := &route{config: config, adapter: adapter, secret: config.Secret(), limit: config.BodyLimit(), tally: &tally{}}
	for _, old := range earlier {
		if old.config.Source == config.Source {
			r.tally = old.tally
		}
	}
	return r, nil
}

func (t *tally) countRefusal(err *adapters.Error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	refusal := api.Refusal{Status: err.Status, Reason: err.Text, Count: 1, LastAt: time.Now().UTC()}
	if i := slices.IndexFunc(t.refusals, func(r api.Refusal) bool { return r.Reason == err.Text }); i >= 0 {
		refusal.Count += t.refusals[i].Count
		t.refusals = slices.Delete(t.refusals, i, i+1)
	}
	t.refusals = slices.Insert(t.refusals, 0, refusal)
}

func (t *tally) mayWarn() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.warnedAt) < warnInterval {
		return false
	}
	t.warnedAt = time.Now()
	return true
}

func (r *route) describe() api.Source {
	source := api.Source{
		Name: r.config.Source, Kind: r.config.Kind, Path: r.config.Path,
		HasSecret: len(r.secret.Values()) > 0, SuccessStatus: r.adapter.SuccessStatus(), Accepted: r.accepted.Load(),
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	source.Refusals = append([]api.Refusal{}, r.refusals...)
	for _, refusal := range slices.Backward(r.refusals) {
		source.Refused, source.Latest = source.Refused+refusal.Count, refusal.Reason
	}
	return source
}

// Sources reports on each source since this process started.
func (in *Ingress) Sources() []api.Source {
	in.mu.Lock()
	defer in.mu.Unlock()
	described := make([]api.Source, len(in.routes))
	for i, r := range in.routes {
		described[i] = r.describe()
	}
	return described
}

// Operations returns the handlers of this package's operations.
func (in *Ingress) Operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(api.SourcesList, func(context.Context, api.None) (api.Page[api.Source], error) {
			return api.Page[api.Source]{Items: in.Sources()}, nil
		}),
	}
}
