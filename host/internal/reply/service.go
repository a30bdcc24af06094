// Package reply posts what became of a session: a status comment, a review, a
// pull request or a callback. It also keeps replies from causing more sessions.
//
// The target is fixed from the verified delivery when the session is made. Each
// later change of the session queues a job that brings the provider up to date,
// and that can be repeated without anything appearing twice.
package reply

import (
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Options are what a [Service] works with. The config in them has been validated.
type Options struct {
	DB           *store.DB
	Queue        *jobs.Queue
	Accounts     *account.Set
	Checkouts    *checkout.Manager
	Repositories []checkout.Repository
	Destinations []Destination
	Limits       Limits
	Secrets      *redact.Secrets
	Logger       hclog.Logger
}

// Service posts replies. It is safe for concurrent use.
type Service struct {
	options   Options
	callbacks map[string]*callback

	posted, retried, failed atomic.Int64
}

// New adds the service's worker to the queue, which must not be running yet.
func New(options Options) *Service {
	s := &Service{options: options, callbacks: map[string]*callback{}}
	for _, d := range options.Destinations {
		if d.URL != "" {
			s.callbacks[d.Name] = newCallback(d, options.Secrets)
		}
	}
	jobs.AddWorker(options.Queue, &worker{service: s})
	return s
}

// Hooks tie the service to the transactions of sessions.
func (s *Service) Hooks() session.Hooks {
	return session.Hooks{Admit: s.admit, Changed: s.changed}
}

// Attempts counts this process's tries at posting by how they ended.
func (s *Service) Attempts() map[string]int64 {
	return map[string]int64{"posted": s.posted.Load(), "retried": s.retried.Load(), "failed": s.failed.Load()}
}
