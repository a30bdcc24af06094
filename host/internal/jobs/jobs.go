// Package jobs is the node's one River client. It runs whatever happens later,
// is retried, or must happen on a certain node.
package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/riverqueue/river"

	"github.com/hookcell/hookcell/host/internal/store"
)

// MaxWorkers is how many jobs of one queue a node works at once.
const MaxWorkers = 1000

// drainTime is how long running jobs may go on once the node is stopping.
const drainTime = 10 * time.Second

// rescueAfter is when a job that a dead node had taken is given to another,
// unless its worker allows it longer.
const rescueAfter = 3 * time.Minute

// NodeQueue is the queue that only the named node works. Every node works
// River's default queue.
func NodeQueue(name string) string { return "node-" + name }

// Queue inserts jobs and, while [Queue.Run] runs, works them.
type Queue struct {
	client  *river.Client[*sql.Tx]
	workers *river.Workers
}

// New returns the queue of the node with the given stable name.
func New(db *store.DB, nodeName string, log hclog.Logger) (*Queue, error) {
	queues := map[string]river.QueueConfig{
		river.QueueDefault:  {MaxWorkers: MaxWorkers},
		NodeQueue(nodeName): {MaxWorkers: MaxWorkers},
	}
	workers := river.NewWorkers()
	client, err := river.NewClient(wakingDriver{db.RiverDriver(), db, NodeQueue(nodeName)}, &river.Config{
		Queues:               queues,
		Workers:              workers,
		FetchCooldown:        river.FetchCooldownMin,
		RescueStuckJobsAfter: rescueAfter,
		SoftStopTimeout:      drainTime,
		Logger: slog.New(slog.NewTextHandler(
			log.StandardWriter(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}),
			&slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutTimeAndLevel})),
	})
	if err != nil {
		return nil, fmt.Errorf("create the job queue: %w", err)
	}
	return &Queue{client, workers}, nil
}

// withoutTimeAndLevel drops from River's lines what the host's log adds itself.
func withoutTimeAndLevel(_ []string, attribute slog.Attr) slog.Attr {
	if attribute.Key == slog.TimeKey || attribute.Key == slog.LevelKey {
		return slog.Attr{}
	}
	return attribute
}

// AddWorker registers the worker of one kind of job, before [Queue.Run].
func AddWorker[T river.JobArgs](q *Queue, worker river.Worker[T]) { river.AddWorker(q.workers, worker) }

// InsertTx adds a job if the transaction commits. The options may be nil.
func (q *Queue) InsertTx(ctx context.Context, tx *store.Tx, args river.JobArgs, options *river.InsertOpts) error {
	inserted, err := q.client.InsertTx(ctx, tx.Tx, args, options)
	if err != nil {
		return fmt.Errorf("queue a %s job: %w", args.Kind(), err)
	}
	tx.Notify(topic(inserted.Job.Queue))
	return nil
}

// Run works jobs until ctx ends. Those still running then get ten seconds
// before their contexts are cancelled.
func (q *Queue) Run(ctx context.Context) error {
	if err := q.client.Start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("start the job queue: %w", err)
	}
	<-q.client.Stopped()
	return nil
}
