package a2aserver

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

var states = map[api.SessionStatus]a2a.TaskState{
	api.SessionHeld: a2a.TaskStateSubmitted, api.SessionQueued: a2a.TaskStateSubmitted, api.SessionRunning: a2a.TaskStateWorking,
	api.SessionSucceeded: a2a.TaskStateCompleted, api.SessionCancelled: a2a.TaskStateCanceled,
	api.SessionFailed: a2a.TaskStateFailed, api.SessionInterrupted: a2a.TaskStateFailed, api.TaskDeclined: a2a.TaskStateRejected,
}

func toTask(task api.Task) *a2a.Task {
	converted := &a2a.Task{
		ID: a2a.TaskID(task.ID), ContextID: task.ContextID, Metadata: map[string]any{skillKey: task.Entrypoint},
		Status: a2a.TaskStatus{State: states[task.Status], Timestamp: &task.UpdatedAt},
	}
	if task.Output != "" {
		converted.Artifacts = []*a2a.Artifact{result(task.Output)}
	}
	return converted
}

func result(output string) *a2a.Artifact {
	return &a2a.Artifact{ID: "result", Name: "result", Parts: a2a.ContentParts{a2a.NewTextPart(output)}}
}

func (x exchange) get(ctx context.Context, id a2a.TaskID) (api.Task, error) {
	return execute[api.Task](ctx, x, api.TasksGet.Contract, api.TaskRef{ID: string(id)}, pipeline.Call{})
}

func (x exchange) GetTask(ctx context.Context, r *a2a.GetTaskRequest) (*a2a.Task, error) {
	task, err := x.get(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	return toTask(task), nil
}

func (x exchange) CancelTask(ctx context.Context, r *a2a.CancelTaskRequest) (*a2a.Task, error) {
	task, err := execute[api.Task](ctx, x, api.TasksCancel.Contract, api.TaskRef{ID: string(r.ID)}, pipeline.Call{})
	if err != nil {
		return nil, err
	}
	return toTask(task), nil
}

func (x exchange) ListTasks(ctx context.Context, r *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	in := api.TaskListInput{Limit: r.PageSize, Cursor: r.PageToken, ContextID: r.ContextID}
	response := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: in.Size()}
	if r.StatusTimestampAfter != nil {
		in.Since = *r.StatusTimestampAfter
	}
	for status, state := range states {
		if state == r.Status {
			in.Status = append(in.Status, status)
		}
	}
	if r.Status != a2a.TaskStateUnspecified && in.Status == nil { // No task is ever in that state.
		return response, nil
	}
	list, err := execute[api.TaskList](ctx, x, api.TasksList.Contract, in, pipeline.Call{})
	if err != nil {
		return nil, err
	}
	for _, task := range list.Items {
		if !r.IncludeArtifacts {
			task.Output = ""
		}
		response.Tasks = append(response.Tasks, toTask(task))
	}
	response.TotalSize, response.NextPageToken = list.Total, list.Next
	return response, nil
}

func (x exchange) SubscribeToTask(ctx context.Context, r *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return x.events(ctx, func() (api.Task, error) {
		task, err := x.get(ctx, r.ID)
		if err == nil && task.Status.Finished() {
			err = a2a.NewError(a2a.ErrUnsupportedOperation, "the task has ended")
		}
		return task, err
	})
}

// follow returns when the task has ended. Emit, if not nil, sees its events.
func (x exchange) follow(ctx context.Context, task api.Task, emit func(pipeline.Output) error) error {
	in := api.TaskEventsInput{ID: task.ID, Follow: true}
	_, err := execute[api.TaskEvent](ctx, x, api.TasksEvents.Contract, in, pipeline.Call{Emit: emit})
	return err
}

var errStopped = errors.New("the client stopped reading")

// events yields the task that find returns, and its updates until it ends.
func (x exchange) events(ctx context.Context, find func() (api.Task, error)) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		task, err := find()
		if err != nil {
			yield(nil, err)
			return
		}
		snapshot := toTask(task)
		state, reading := snapshot.Status.State, true
		if !yield(snapshot, nil) || state.Terminal() {
			return
		}
		err = x.follow(ctx, task, func(output pipeline.Output) error {
			for _, update := range updates(snapshot, &state, output.Value.(api.TaskEvent)) {
				if reading = yield(update, nil); !reading {
					return errStopped
				}
			}
			return nil
		})
		if err != nil && reading {
			yield(nil, err)
		}
	}
}

// updates translates one event. The events start at the task's beginning, so
// state keeps the client from being sent back to where the task no longer is.
func updates(task *a2a.Task, state *a2a.TaskState, event api.TaskEvent) (events []a2a.Event) {
	var message *a2a.Message
	switch next := states[event.Status]; {
	case event.Kind == api.TaskText:
		*state, message = a2a.TaskStateWorking, a2a.NewMessageForTask(a2a.MessageRoleAgent, task, a2a.NewTextPart(event.Text))
	case next == *state, next == a2a.TaskStateSubmitted, event.Kind == api.TaskRunStart:
		return nil
	default:
		*state = next
	}
	if event.Output != "" {
		events = append(events, &a2a.TaskArtifactUpdateEvent{TaskID: task.ID, ContextID: task.ContextID, Artifact: result(event.Output), LastChunk: true})
	}
	return append(events, &a2a.TaskStatusUpdateEvent{
		TaskID: task.ID, ContextID: task.ContextID, Status: a2a.TaskStatus{State: *state, Message: message, Timestamp: new(time.Now().UTC())},
	})
}
