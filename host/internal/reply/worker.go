package reply

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	attemptTimeout = 2 * time.Minute
	// A failure that may pass is tried again, ever more slowly, for retryFor.
	shortestWait = time.Second
	longestWait  = 15 * time.Minute
	retryFor     = 24 * time.Hour

	maxErrorBytes = 1000
)

// args asks for the provider to be brought up to one revision of a reply.
type args struct {
	SessionID string `json:"sessionId"`
	Revision  int64  `json:"revision"`
}

func (args) Kind() string { return "reply" }

// changed queues the reply to a session that has started or finished.
func (s *Service) changed(ctx context.Context, tx *store.Tx, current api.Session) error {
	state := *current.Reply
	state.Status, state.Error = api.ReplyPending, ""
	if current.Run == 0 && current.Status == api.SessionCancelled {
		// Nothing ran, so the thread is neither charged nor told.
		if _, err := tx.ExecContext(ctx, `UPDATE replies SET thread = NULL WHERE session_id = $1`, current.ID); err != nil {
			return err
		}
		if state.Type != abi.ReplyCallback {
			state.Status = api.ReplySkipped
		}
	}
	if err := session.SetReply(ctx, tx, current.ID, state); err != nil {
		return err
	}
	if state.Status == api.ReplySkipped || state.Type == abi.ReplyCallback && !current.Status.Finished() {
		return nil
	}

	revision, err := store.One(ctx, tx, store.Value[int64],
		`UPDATE replies SET revision = revision + 1 WHERE session_id = $1 RETURNING revision`, current.ID)
	if err != nil {
		return fmt.Errorf("queue the reply: %w", err)
	}
	job, options := args{current.ID, revision}, river.InsertOpts{}
	if state.Type == abi.ReplyPullRequest && current.Status == api.SessionSucceeded && current.Node != "" {
		// Only one node has the agent's changes. If it never returns, another says so.
		if err := s.options.Queue.InsertTx(ctx, tx, job, &river.InsertOpts{Queue: jobs.NodeQueue(current.Node)}); err != nil {
			return err
		}
		options.ScheduledAt = time.Now().Add(retryFor)
	}
	return s.options.Queue.InsertTx(ctx, tx, job, &options)
}

type worker struct {
	river.WorkerDefaults[args]
	service *Service
}

func (*worker) Timeout(*river.Job[args]) time.Duration { return attemptTimeout }

// Work returns an error only for the database's failures, which River retries.
func (w *worker) Work(ctx context.Context, job *river.Job[args]) error {
	s := w.service
	// Reading first means that a revision still current below is this state's.
	current, err := session.Get(ctx, s.options.DB.Read(), job.Args.SessionID)
	if errors.Is(err, api.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if current.Status != api.SessionRunning && !current.Status.Finished() {
		return nil // it waits to run again, which will queue another job
	}
	row, err := s.lease(ctx, job.Args)
	switch {
	case errors.Is(err, errStale):
		return nil
	case errors.Is(err, errBusy):
		return river.JobSnooze(shortestWait)
	case err != nil:
		return err
	}

	failure := (&attempt{s, current, row}).post(ctx)
	age := time.Since(job.CreatedAt)
	again := failure != nil && age < retryFor && (remote.Temporary(failure) || ctx.Err() != nil)
	switch {
	case again:
		s.retried.Add(1)
	case failure != nil:
		s.failed.Add(1)
	default:
		s.posted.Add(1)
	}
	state := s.report(current, row, failure, again)
	if err := s.release(context.WithoutCancel(ctx), row, state, !again); err != nil || !again {
		return err
	}
	return river.JobSnooze(wait(age, failure))
}

// report is the reply's state after an attempt.
func (s *Service) report(current api.Session, row *row, failure error, again bool) api.SessionReply {
	state := *current.Reply
	state.Status, state.URL, state.Error = api.ReplyPosted, text.Line(row.url(current.Run), maxErrorBytes), ""
	if failure != nil {
		state.Status, state.Error = api.ReplyFailed, text.Line(s.options.Secrets.Redact(failure.Error()), maxErrorBytes)
		s.options.Logger.Warn("reply not posted", "session", current.ID, "error", state.Error, "retry", again)
	}
	if again || !current.Status.Finished() {
		state.Status = api.ReplyPending
	}
	return state
}

// wait grows with the job's age, and is never less than the provider asked for.
func wait(age time.Duration, failure error) time.Duration {
	delay := min(max(age/2, shortestWait), longestWait)
	if failure, ok := errors.AsType[*remote.Error](failure); ok {
		delay = max(delay, time.Until(failure.RetryAt))
	}
	return delay
}
