// Package agent runs a session's agent in confinement and turns what it says
// into events and a result. It knows no database.
package agent

import (
	"context"
	"errors"

	"github.com/hookcell/hookcell/host/internal/redact"
)

// Options configure a [Runner].
type Options struct {
	// Homes is the folder for the sessions' private homes.
	Homes string
	// Private lists what no agent may read: the data folder, the config file
	// and every secret file.
	Private []string
	// Secrets are removed from events, results and errors. The runner adds the
	// values that it passes to agents. Nil starts an empty set.
	Secrets *redact.Secrets
}

// Runner runs jobs. It is safe for concurrent use on different sessions.
type Runner struct{ options Options }

// NewRunner returns a runner. It touches no file until a job runs.
func NewRunner(options Options) *Runner { return &Runner{options} }

// Run runs an exec or acp job and returns once its last process is gone.
func (r *Runner) Run(ctx context.Context, job Job, emit func(Event)) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// Remove deletes a session's home, after which it cannot be resumed.
func (r *Runner) Remove(sessionID string) error { return errors.ErrUnsupported }
