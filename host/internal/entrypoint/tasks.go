package entrypoint

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	taskStatus  = `COALESCE(s.status, 'declined')`
	taskUpdated = `COALESCE(s.finished_at, s.started_at, t.created_at)`
	fromTasks   = ` FROM tasks t LEFT JOIN sessions s ON s.id = t.session_id`
	selectTasks = `SELECT t.seq, COALESCE(t.session_id, ''), t.id, t.entrypoint, t.context_id, ` + taskStatus + `, ` + taskUpdated +
		`, CASE WHEN s.status = 'succeeded' THEN s.result ELSE '' END` + fromTasks
	maxCounted = 10_000
)

// task is a task with what its caller does not see.
type task struct {
	api.Task
	seq       int64
	sessionID string
}

func scanTask(row store.Row) (t task, err error) {
	var updated int64
	err = row.Scan(&t.seq, &t.sessionID, &t.ID, &t.Entrypoint, &t.ContextID, &t.Status, &updated, &t.Output)
	t.UpdatedAt = time.UnixMilli(updated).UTC()
	return t, err
}

// findTask treats the task of another token as one that does not exist.
func (s *Service) findTask(ctx context.Context, id string) (task, error) {
	t, err := store.One(ctx, s.DB.Read(), scanTask, selectTasks+` WHERE t.id = $1 AND t.owner = $2`, id, operation.Caller(ctx).TokenID)
	if errors.Is(err, sql.ErrNoRows) {
		return t, api.ErrNotFound.With("this token has no task %.80q", id)
	}
	return t, err
}

func (s *Service) getTask(ctx context.Context, in api.TaskRef) (api.Task, error) {
	t, err := s.findTask(ctx, in.ID)
	return t.Task, err
}

func (s *Service) listTasks(ctx context.Context, in api.TaskListInput) (list api.TaskList, err error) {
	before, err := in.Before()
	if err != nil {
		return list, err
	}
	var where store.Where
	where.And("t.owner = ?", operation.Caller(ctx).TokenID)
	if in.ContextID != "" {
		where.And("t.context_id = ?", in.ContextID)
	}
	if !in.Since.IsZero() {
		where.And(taskUpdated+" >= ?", in.Since.UnixMilli())
	}
	var statuses []string
	for _, status := range in.Status {
		statuses = append(statuses, where.Bind(string(status)))
	}
	if statuses != nil {
		where.And(taskStatus + " IN (" + strings.Join(statuses, ", ") + ")")
	}
	count := fmt.Sprintf(`SELECT COUNT(*) FROM (SELECT 1%s%sLIMIT %d) matching`, fromTasks, where.String(), maxCounted)
	if list.Total, err = store.One(ctx, s.DB.Read(), store.Value[int], count, where.Args...); err != nil {
		return list, fmt.Errorf("count tasks: %w", err)
	}
	where.And("t.seq < ?", before)
	query := selectTasks + where.String() + `ORDER BY t.seq DESC LIMIT ` + where.Bind(in.Size()+1)
	rows, err := store.All(ctx, s.DB.Read(), scanTask, query, where.Args...)
	if err != nil {
		return list, fmt.Errorf("list tasks: %w", err)
	}
	page := api.NewPage(in.PageInput, rows, func(last task) string { return strconv.FormatInt(last.seq, 10) })
	list.Page = api.MapPage(page, func(t task) api.Task { return t.Task })
	return list, nil
}

func (s *Service) cancelTask(ctx context.Context, in api.TaskRef) (api.Task, error) {
	t, err := s.findTask(ctx, in.ID)
	if err != nil {
		return api.Task{}, err
	}
	if !t.Status.Finished() {
		// A conflict means that it has just finished, as the next look shows.
		_, err := s.Sessions.Cancel(ctx, api.SessionStopInput{ID: t.sessionID})
		if err != nil && !errors.Is(err, api.ErrConflict) {
			return api.Task{}, err
		}
		if t, err = s.findTask(ctx, in.ID); err != nil {
			return api.Task{}, err
		}
	}
	if t.Status.Finished() && t.Status != api.SessionCancelled {
		return api.Task{}, api.ErrConflict.With("the task has already ended as %s", t.Status)
	}
	return t.Task, nil
}

func (s *Service) events(ctx context.Context, in api.TaskEventsInput, emit func(api.TaskEvent) error) error {
	t, err := s.findTask(ctx, in.ID)
	if err != nil {
		return err
	}
	return s.follow(ctx, t, in.Tail, emit)
}

// follow passes on a session's statuses and messages. Its thoughts, tool calls
// and reasons describe the host, and stay with the operator.
func (s *Service) follow(ctx context.Context, t task, tail api.Tail, emit func(api.TaskEvent) error) error {
	if tail.After == "" {
		if err := emit(api.TaskEvent{Kind: api.TaskRunStart, TaskID: t.ID, Sequence: "0", Status: t.Status}); err != nil {
			return err
		}
	}
	if t.sessionID != "" {
		err := s.Sessions.Logs(ctx, api.SessionLogsInput{ID: t.sessionID, Tail: tail}, func(e api.SessionEvent) error {
			switch status := api.SessionStatus(e.Text); {
			case e.Type == agent.EventMessage:
				return emit(api.TaskEvent{Kind: api.TaskText, TaskID: t.ID, Sequence: e.EventID(), Text: e.Text})
			case e.Type == api.SessionEventStatus && !status.Finished():
				return emit(api.TaskEvent{Kind: api.TaskStatus, TaskID: t.ID, Sequence: e.EventID(), Status: status})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	t, err := s.findTask(ctx, t.ID)
	if err != nil || !t.Status.Finished() {
		return err
	}
	return emit(api.TaskEvent{Kind: api.TaskRunEnd, TaskID: t.ID, Status: t.Status, Output: t.Output})
}
