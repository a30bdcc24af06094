// Package node puts the services of one hookcell process together, starts them
// in order and stops them in reverse.
package node

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/capability"
	"github.com/hookcell/hookcell/host/internal/cluster"
	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/entrypoint"
	"github.com/hookcell/hookcell/host/internal/ingress"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/reply"
	"github.com/hookcell/hookcell/host/internal/rest"
	"github.com/hookcell/hookcell/host/internal/retention"
	"github.com/hookcell/hookcell/host/internal/rules"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
)

// IdentityFiles are made once in a data folder, and belong with its database.
var IdentityFiles = []string{TokenFile, config.SecretFile, cluster.NameFile}

// leaveTimeout bounds the last write of a node whose database has gone away.
const leaveTimeout = 3 * time.Second

// Node is a running host, short of its listeners.
type Node struct {
	Engine  *sandbox.Engine
	Runtime *dispatch.Runtime
	// AdminToken is the secret of the first admin token.
	AdminToken string

	// config is what the node started with. See [Node.current] for the keys that a reload changes.
	config       config.Config
	reloaded     atomic.Pointer[config.Config]
	reloadFailed atomic.Bool
	log          hclog.Logger
	secrets      *redact.Secrets

	db           *store.DB
	member       *cluster.Node
	pipeline     *pipeline.Pipeline
	accounts     *account.Set
	runner       *agent.Runner
	sessions     *session.Service
	replies      *reply.Service
	capabilities *capability.Service
	journal      *journal.Journal
	rules        *rules.Service
	ingress      *ingress.Ingress
	entrypoints  *entrypoint.Service
	// adminRoutes are served beside the operations.
	adminRoutes []rest.Route

	parts []*part
	// failed takes the error of a part that ended by itself.
	failed chan error
	close  func() error
}

// part is something that Close stops: a goroutine, a resource or both.
type part struct {
	run  func(context.Context) error
	stop func() error
}

// Open starts a node. Its log should go through secrets, to which Open adds
// every credential that it learns of.
func Open(ctx context.Context, c config.Config, log hclog.Logger, secrets *redact.Secrets) (*Node, error) {
	n := &Node{config: c, log: log, secrets: secrets, failed: make(chan error, 1)}
	n.reloaded.Store(&c)
	n.close = sync.OnceValue(n.stopParts)
	for _, open := range []func(context.Context) error{
		n.openStore, n.openPipeline, n.openSessions, n.openRules, n.openIngress,
		n.openRehearsal, n.openEntrypoints, n.openConsole, n.openRetention, n.openMetrics,
	} {
		if err := open(ctx); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	for _, p := range n.parts {
		if p.run != nil {
			n.start(p)
		}
	}
	return n, nil
}

// background has run called once the whole node is open, and cancelled on Close.
func (n *Node) background(run func(context.Context) error) {
	n.parts = append(n.parts, &part{run: run})
}

// onClose has stop called after everything that is added later has stopped.
func (n *Node) onClose(stop func() error) { n.parts = append(n.parts, &part{stop: stop}) }

func (n *Node) start(p *part) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := p.run(ctx); err != nil && ctx.Err() == nil {
			n.fail(err)
		}
	})
	p.stop = func() error {
		cancel()
		running.Wait()
		return nil
	}
}

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

// Close stops the node. Deliveries that have not settled stay pending. It may be
// called more than once.
func (n *Node) Close() error { return n.close() }

func (n *Node) stopParts() error {
	var errs []error
	for _, p := range slices.Backward(n.parts) {
		if p.stop != nil {
			errs = append(errs, p.stop())
		}
	}
	return errors.Join(errs...)
}

func (n *Node) openStore(ctx context.Context) (err error) {
	if n.db, err = store.Open(ctx, n.config.Data, n.config.Database); err != nil {
		return err
	}
	n.onClose(n.db.Close)
	if n.member, err = cluster.Join(ctx, n.db, n.config.Data); err != nil {
		return err
	}
	n.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
		defer cancel()
		if err := n.member.Leave(ctx); err != nil {
			n.log.Warn("other nodes will take this one's work only once they miss its heartbeat", "error", err)
		}
		return nil
	})
	n.background(func(ctx context.Context) error { return n.member.Run(ctx, n.log) })
	return n.prepareWorkspaces(n.config)
}

func (n *Node) openRetention(context.Context) error {
	if !n.config.Ingress.Only {
		pruner := &retention.Service{
			Config: func() retention.Config { return n.current().Retention }, Journal: n.journal, Sessions: n.sessions, Logger: n.log,
		}
		n.background(pruner.RunJournal)
		n.background(pruner.RunSessions)
	}
	return nil
}
