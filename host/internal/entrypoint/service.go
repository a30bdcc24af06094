// Package entrypoint publishes rules for other programs to call. A call is a
// delivery of the kind "entrypoint", and takes the same path, grants and
// budgets as any other. Its caller sees the session it makes as a task.
package entrypoint

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/certificate"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/rules"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	topic = "entrypoints"
	// maxOpenCalls bounds the calls and streams that one token has open on a node.
	maxOpenCalls = 64
	// declinedRetention is how long a task without a session can be read.
	declinedRetention = 24 * time.Hour
)

// Options is what a [Service] works with.
type Options struct {
	Config   Config
	TLS      certificate.Files
	DB       *store.DB
	Runtime  *dispatch.Runtime
	Rules    *rules.Service
	Sessions *session.Service
	// Pipeline is given the service's operations before Run starts.
	Pipeline *pipeline.Pipeline
	Logger   hclog.Logger
}

// Service keeps the entrypoints and serves their listener.
type Service struct {
	Options
	listener listener

	mu sync.Mutex
	// openCalls counts by token id.
	openCalls map[string]int
}

// New returns a service whose listener is closed.
func New(o Options) *Service { return &Service{Options: o, openCalls: map[string]int{}} }

// Operations returns the handlers for operators and for callers.
func (s *Service) Operations() []operation.Handler {
	admitted := func(h operation.Handler) operation.Handler {
		h.Admit = s.admit
		return h
	}
	return []operation.Handler{
		operation.Implement(api.EntrypointsPublish, s.publish),
		operation.Implement(api.EntrypointsList, s.list),
		operation.Implement(api.EntrypointsRemove, s.remove),
		operation.Implement(api.EntrypointsOffers, s.offers),
		admitted(operation.ImplementStream(api.EntrypointsInvoke, s.invoke)),
		admitted(operation.ImplementStream(api.EntrypointsStream, s.stream)),
		admitted(operation.ImplementStream(api.TasksEvents, s.events)),
		operation.Implement(api.TasksList, s.listTasks),
		operation.Implement(api.TasksGet, s.getTask),
		operation.Implement(api.TasksCancel, s.cancelTask),
	}
}

// admit reserves one of the caller's open calls.
func (s *Service) admit(ctx context.Context) (finalise func(error), err error) {
	token := operation.Caller(ctx).TokenID
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.openCalls[token] >= maxOpenCalls {
		return nil, api.ErrTooManyCalls.With("the token already has %d calls open", maxOpenCalls)
	}
	s.openCalls[token]++
	return func(error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.openCalls[token]--; s.openCalls[token] == 0 {
			delete(s.openCalls, token)
		}
	}, nil
}

// Run keeps the listener open while anything is published, on whichever node,
// until ctx ends. A port that is taken is logged and tried again, since
// webhooks must not stop for it.
func (s *Service) Run(ctx context.Context) error {
	changed, stop := s.DB.Watch(topic)
	defer stop()
	defer s.listener.stop()
	reported := ""
	for ticks := time.Tick(time.Minute); ; {
		if err := s.syncListener(ctx); err == nil {
			reported = ""
		} else if ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			s.Logger.Error("entrypoints are not served", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case now := <-ticks:
			if err := s.prune(ctx, now); err != nil && ctx.Err() == nil {
				s.Logger.Warn("housekeeping failed", "error", err)
			}
		}
	}
}

func (s *Service) prune(ctx context.Context, now time.Time) error {
	if _, err := s.DB.Exec(ctx, `DELETE FROM tasks WHERE session_id IS NULL AND created_at < $1`, now.Add(-declinedRetention).UnixMilli()); err != nil {
		return fmt.Errorf("prune declined tasks: %w", err)
	}
	return nil
}
