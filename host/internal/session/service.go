// Package session takes a rule's answer to the end of the work it asks for.
//
// Every write goes through one [change], which holds a cluster-wide lock, so
// keys, workspaces, budgets and totals need no other coordination. A session
// moves through these steps, each visible in its row:
//
//  1. It is queued, and waits for its turn if it has a concurrency key.
//  2. On its turn it is due, from a time that debounce and cooldown decide.
//  3. It takes a slot once one is free and no other writer has its directory.
//     A River job then carries it to a node; a claim does both steps at once.
//  4. It is charged to the budgets and runs, or is held.
package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/cluster"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Topic is notified whenever a session is created or changes.
const Topic = "sessions"

// Limits is the config key limits.sessions. Each limit covers all nodes together.
type Limits struct {
	// Concurrent bounds the agents that the host runs. Claims do not count.
	Concurrent     int           `koanf:"concurrent"`
	PerRulePerHour int           `koanf:"perRulePerHour"`
	PerDay         int           `koanf:"perDay"`
	TokensPerDay   int64         `koanf:"tokensPerDay"`
	Timeout        time.Duration `koanf:"timeout"`
}

// DefaultLimits returns the limits that apply without any config.
func DefaultLimits() Limits {
	return Limits{Concurrent: 4, PerRulePerHour: 30, PerDay: 100, TokensPerDay: 20_000_000, Timeout: 20 * time.Minute}
}

// Validate names the first key at fault, relative to limits.sessions.
func (l Limits) Validate() error {
	switch {
	case l.Concurrent < 1 || l.Concurrent > jobs.MaxWorkers:
		return fmt.Errorf("concurrent must be from 1 to %d", jobs.MaxWorkers)
	case l.PerRulePerHour < 1:
		return errors.New("perRulePerHour must be at least 1")
	case l.PerDay < 1:
		return errors.New("perDay must be at least 1")
	case l.TokensPerDay < 1:
		return errors.New("tokensPerDay must be at least 1")
	case l.Timeout < time.Millisecond:
		return errors.New("timeout must be a duration such as 20m")
	}
	return nil
}

// Config is the part of the host's config that sessions follow.
type Config struct {
	Limits  Limits
	Presets map[string]agent.Preset
	Checker *answer.Checker
}

// Hooks let replies take part in the transactions of sessions. They run under
// the lock of all sessions, so they must be quick. Either may be nil.
type Hooks struct {
	// Admit is called just before a session is inserted. The zero result lets it
	// through. Any other is the request's, and the hook must have written nothing.
	Admit func(ctx context.Context, tx *store.Tx, c Creation) (Result, error)
	// Changed is called when a session that asked for a reply starts or finishes.
	Changed func(ctx context.Context, tx *store.Tx, s api.Session) error
}

// Creation describes the session that [Hooks.Admit] is asked about.
type Creation struct {
	SessionID string
	Delivery  abi.Delivery
	RuleID    string
	Request   *abi.SessionRequest
}

// Options configure a [Service].
type Options struct {
	Config
	DB        *store.DB
	Node      *cluster.Node
	Jobs      *jobs.Queue
	Runner    *agent.Runner
	Checkouts *checkout.Manager
	Hooks     Hooks
	Logger    hclog.Logger
}

// Service creates sessions, runs them and answers for them.
type Service struct {
	db        *store.DB
	node      *cluster.Node
	jobs      *jobs.Queue
	runner    *agent.Runner
	checkouts *checkout.Manager
	hooks     Hooks
	log       hclog.Logger
	config    atomic.Pointer[Config]
	now       func() time.Time

	// working has the owner of each run that this process is working on.
	working sync.Map
	// pruning is held while a session's files are removed.
	pruning sync.Mutex
}

// New returns a service and adds its worker to the job queue. Agents start once
// both the queue and the service run.
func New(o Options) *Service {
	s := &Service{
		db: o.DB, node: o.Node, jobs: o.Jobs, runner: o.Runner, checkouts: o.Checkouts,
		hooks: o.Hooks, log: o.Logger, now: time.Now,
	}
	s.Configure(o.Config)
	jobs.AddWorker(o.Jobs, &worker{service: s})
	return s
}

// Configure replaces the config. Agents that are running keep their own.
func (s *Service) Configure(c Config) { s.config.Store(&c) }

func (s *Service) limits() Limits { return s.config.Load().Limits }

// Watch signals when the session changes or its log grows, as [store.DB.Watch] does.
func (s *Service) Watch(id string) (changed <-chan struct{}, stop func()) {
	return s.db.Watch(topicOf(id))
}

func topicOf(id string) string { return Topic + "/" + id }
