// Package agent runs a session's agent in confinement and turns what it says
// into events and a result. It knows no database.
package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/confine"
	"github.com/hookcell/hookcell/host/internal/redact"
)

// Options configure a [Runner].
type Options struct {
	// Homes is the folder for the sessions' private homes.
	Homes string
	// Private lists what no agent may read: the data folder, the config file
	// and every secret file.
	Private []string
	// Workspaces is the one folder inside a private one that may hold workspaces.
	Workspaces string
	// Secrets are removed from events, results and errors. The runner adds the
	// values that it passes to agents. Nil starts an empty set.
	Secrets *redact.Secrets
}

// Runner runs jobs. It is safe for concurrent use on different sessions.
type Runner struct {
	homes, workspaces string
	secrets           *redact.Secrets

	mu      sync.Mutex
	private []string
}

// NewRunner returns a runner. It writes no file until a job runs.
func NewRunner(options Options) *Runner {
	if options.Secrets == nil {
		options.Secrets = new(redact.Secrets)
	}
	return &Runner{
		homes:      confine.RealPath(options.Homes),
		workspaces: options.Workspaces,
		private:    append([]string{options.Homes}, options.Private...),
		secrets:    options.Secrets,
	}
}

// Hide adds to [Options.Private] for the jobs that start from now on.
func (r *Runner) Hide(paths ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range paths {
		if !slices.Contains(r.private, path) {
			r.private = append(r.private, path)
		}
	}
}

func (r *Runner) boundary() confine.Boundary {
	r.mu.Lock()
	private := r.private
	r.mu.Unlock()
	return confine.NewBoundary(private)
}

// Run runs an exec or acp job and returns once its last process is gone. It
// calls emit for one event at a time, and the agent waits while emit blocks.
//
// The result holds what was known when a run failed. The error names the cause
// and the agent's last lines on stderr; it matches ctx.Err() if ctx ended the run.
func (r *Runner) Run(ctx context.Context, job Job, emit func(Event)) (Result, error) {
	return r.run(ctx, job, emit, func(ctx context.Context, l *launch) (Result, error) {
		for _, name := range l.unset {
			l.log.notice("%s is not set on the host, so the agent runs without it", name)
		}
		if job.Preset.Type == TypeACP {
			return converse(ctx, l, (*conversation).prompt)
		}
		return execute(ctx, l)
	})
}

// Probe checks that a preset can start, without sending a prompt. An acp agent
// is run read-only in an empty folder until it has opened a session with the
// model; of an exec preset, only the program is looked up. Probe returns what
// it found, and emits the notices that a session would get.
func (r *Runner) Probe(ctx context.Context, preset Preset, model Model, emit func(Event)) (string, error) {
	workspace, err := os.MkdirTemp("", "hookcell-probe-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(workspace)
	job := Job{
		SessionID: filepath.Base(workspace), Preset: preset, Model: model,
		Permission: abi.PermissionReadOnly, Workspace: confine.RealPath(workspace),
	}
	result, err := r.run(ctx, job, emit, func(ctx context.Context, l *launch) (Result, error) {
		if len(l.unset) > 0 {
			return Result{}, fmt.Errorf("not set in this environment: %s", strings.Join(l.unset, ", "))
		}
		if preset.Type == TypeACP {
			return converse(ctx, l, (*conversation).describe)
		}
		return Result{Text: "found " + l.command.Args[0]}, nil
	})
	return result.Text, errors.Join(err, r.Remove(job.SessionID))
}

// Remove deletes a session's home, after which it cannot be resumed.
func (r *Runner) Remove(sessionID string) error {
	folder, err := confine.SessionFolder(r.homes, sessionID)
	if err != nil {
		return err
	}
	return confine.RemoveAll(folder)
}

func (r *Runner) run(ctx context.Context, job Job, emit func(Event), drive func(context.Context, *launch) (Result, error)) (Result, error) {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	log := newRecorder(r.secrets, emit, abort)

	var result Result
	l, err := r.prepare(job, log)
	if err == nil {
		result, err = drive(running, l)
		log.stderr.flush()
		if err := confine.RemoveAll(l.tmp); err != nil {
			log.notice("the temporary folder was not removed: %v", err)
		}
	}
	result.Text = log.clean(result.Text, maxResultBytes)
	switch {
	case ctx.Err() != nil && err != nil:
		err = fmt.Errorf("the agent was stopped: %w", ctx.Err())
	case ctx.Err() == nil && running.Err() != nil:
		err = context.Cause(running)
	}
	return result, log.explain(err)
}
