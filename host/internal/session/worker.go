package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	maxReasonBytes = 8 << 10
	// storeRetryInterval paces attempts to store an outcome during an outage.
	storeRetryInterval = time.Second
	longestOutage      = 24 * time.Hour
	// lastWriteTimeout bounds a write that is still tried while the node stops.
	lastWriteTimeout = 5 * time.Second
)

var (
	errStopped  = errors.New("the session was stopped")
	errTimedOut = errors.New("the session timed out")
)

// runArgs is the River job that takes a session with a slot to a node.
type runArgs struct {
	SessionID string `json:"sessionId"`
}

func (runArgs) Kind() string { return "session" }

type worker struct {
	river.WorkerDefaults[runArgs]
	service *Service
}

// Timeout outlasts the session's own, after which its outcome must still be stored.
func (w *worker) Timeout(*river.Job[runArgs]) time.Duration {
	return w.service.limits().Timeout + longestOutage
}

// Work starts the agent only after the session is stored as running, so a crash
// can interrupt a session but never run it twice.
func (w *worker) Work(ctx context.Context, job *river.Job[runArgs]) error {
	s := w.service
	owner := s.node.ID() + "/" + strconv.FormatInt(job.ID, 10)
	s.working.Store(owner, true)
	defer s.working.Delete(owner)

	var r *record
	err := s.change(ctx, func(c *change) (err error) {
		r, err = first(ctx, c.tx, `WHERE id = $1`, job.Args.SessionID)
		if r == nil || r.Status != api.SessionQueued || r.slotAt.IsZero() || r.Node != "" && r.Node != s.node.Name() {
			return err
		}
		return c.start(r, owner, 0)
	})
	if err != nil || r == nil || r.owner != owner {
		return step("start the session", err)
	}
	s.log.Info("session started", "session", r.ID, "rule", r.ruleID(), "agent", r.AgentPreset)
	return s.storeOutcome(ctx, r, s.attend(ctx, r))
}

// outcome is how a run ended.
type outcome struct {
	agent.Result
	status api.SessionStatus
	reason string
	diff   api.SessionDiff
}

// attend runs the agent until it ends, times out or is asked to stop.
func (s *Service) attend(ctx context.Context, r *record) outcome {
	timeout := s.limits().Timeout
	running, stop := context.WithCancelCause(ctx)
	running, release := context.WithTimeoutCause(running, timeout, errTimedOut)
	defer release()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		s.awaitStop(running, r)
		stop(errStopped)
	})

	log := s.openLog(ctx, r)
	result, err := s.runAgent(running, r, log.add)
	cause := context.Cause(running)
	stop(nil)
	watcher.Wait()
	log.close()

	o := outcome{Result: result, diff: s.captureDiff(ctx, r)}
	switch {
	case err == nil:
		o.status = api.SessionSucceeded
	case errors.Is(cause, errTimedOut):
		o.status, o.reason = api.SessionFailed, fmt.Sprintf("timed out after %s (limits.sessions.timeout): %v", timeout, err)
	case cause != nil:
		o.status, o.reason = api.SessionInterrupted, "the host shut down while the agent was running"
	default:
		o.status, o.reason = api.SessionFailed, err.Error()
	}
	return o
}

// awaitStop returns when ctx ends, or the run is cancelled or no longer this node's.
func (s *Service) awaitStop(ctx context.Context, r *record) {
	changed, stop := s.Watch(r.ID)
	defer stop()
	for {
		var wanted bool
		err := s.db.Read().QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sessions WHERE seq = $1 AND owner = $2 AND NOT stopping)`,
			r.seq, r.owner).Scan(&wanted)
		if err == nil && !wanted {
			return
		}
		select {
		case <-changed:
		case <-time.After(sweepInterval): // in case the read failed
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) runAgent(ctx context.Context, r *record, emit func(agent.Event)) (agent.Result, error) {
	preset, ok := s.config.Load().Presets[r.AgentPreset]
	if !ok || preset.Type == agent.TypeInbox {
		return agent.Result{}, fmt.Errorf("agent preset %q is no longer configured as an agent on node %s", r.AgentPreset, r.Node)
	}
	if err := s.prepareWorkspace(ctx, r); err != nil {
		return agent.Result{}, err
	}
	job := agent.Job{SessionID: r.ID, Preset: preset, Permission: r.PermissionPreset, Workspace: r.WorkspacePath, Prompt: r.Prompt}
	if r.FollowUp != "" {
		job.Prompt, job.Resume = r.FollowUp, r.resume
	}
	if r.Model != nil {
		job.Model = *r.Model
	}
	return s.runner.Run(ctx, job, emit)
}

// prepareWorkspace makes a fresh checkout, except for a follow-up. Any other
// workspace must still be the directory that the rule was granted.
func (s *Service) prepareWorkspace(ctx context.Context, r *record) error {
	s.awaitPruning()
	if r.Checkout != nil && r.FollowUp == "" {
		return s.checkouts.Prepare(ctx, r.ID, *r.Checkout)
	}
	resolved, err := filepath.EvalSymlinks(r.WorkspacePath)
	if err != nil {
		return fmt.Errorf("open the workspace: %w", err)
	}
	if resolved != r.WorkspacePath {
		return fmt.Errorf("workspace %q has become a link to %q", r.WorkspacePath, resolved)
	}
	return nil
}

func (s *Service) storeOutcome(ctx context.Context, started *record, o outcome) error {
	var status api.SessionStatus
	err := s.insist(ctx, func(c *change) error {
		r, err := find(c.ctx, c.tx, started.ID)
		if err != nil {
			return err
		}
		if r.owner == started.owner {
			err = c.conclude(r, o)
		}
		status = r.Status
		return err
	})
	if err == nil {
		s.log.Info("session finished", "session", started.ID, "rule", started.ruleID(), "status", status)
	}
	return step("store the outcome", err)
}

func (c *change) conclude(r *record, o outcome) error {
	r.Result = o.Text
	if o.Resume != "" {
		r.resume = o.Resume
	}
	c.chargeUsage(r, o.Usage)
	if err := c.storeDiff(r, o.diff); err != nil {
		return err
	}
	return c.finish(r, o.status, text.Cut(text.Printable(o.reason), maxReasonBytes))
}

// insist repeats a change until it commits, since an agent's work is too costly
// to lose to an outage. Once ctx has ended it makes one last attempt.
func (s *Service) insist(ctx context.Context, fn func(*change) error) error {
	for ctx.Err() == nil {
		err := s.change(ctx, fn)
		if err == nil || errors.Is(err, api.ErrNotFound) {
			return err
		}
		select {
		case <-time.After(storeRetryInterval):
			s.log.Warn("cannot store a session's progress; trying again", "error", err)
		case <-ctx.Done():
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWriteTimeout)
	defer cancel()
	return s.change(ctx, fn)
}
