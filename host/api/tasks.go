package api

import (
	"encoding/json"
	"net/http"
	"time"
)

// MaxInvocationBytes bounds the encoded input of a call to an entrypoint.
const MaxInvocationBytes = 1 << 20

// The failures of a call to an entrypoint.
var (
	ErrRuleFailed = &Error{
		Code: "rule_failed", Status: http.StatusBadGateway,
		Title: "The entrypoint's rule failed on this input.", Suggestion: "Check the input, or give the delivery id to the operator.",
	}
	ErrTooManyCalls = &Error{
		Code: "too_many_calls", Status: http.StatusTooManyRequests,
		Title: "This token has too many calls open.", Suggestion: "Wait for one to end, or call with a wait of 0s and poll the task.",
	}
)

// The caller's side of entrypoints.
var (
	EntrypointsOffers = define[PageInput, Page[Offer]](Contract{
		Name: "entrypoints.offers", Summary: "List the entrypoints that this token may call",
		Method: http.MethodGet, Path: "/entrypoints", Scope: ScopeInvokeAny, Published: true,
	})
	EntrypointsInvoke = defineStream[InvokeInput, Task](Contract{
		Name: "entrypoints.invoke", Summary: "Call an entrypoint and wait for the result",
		Description: "If the wait ends first, the task goes on and can be read later.",
		Path:        "/entrypoints/{key}/invoke", Scope: InvokeScope("{key}"), Published: true,
		MaxInputBytes: MaxInvocationBytes, Errors: []*Error{ErrRuleFailed, ErrTooManyCalls},
	})
	EntrypointsStream = defineStream[Invocation, TaskEvent](Contract{
		Name: "entrypoints.stream", Summary: "Call an entrypoint and follow its work",
		Path: "/entrypoints/{key}/stream", Scope: InvokeScope("{key}"), Published: true,
		MaxInputBytes: MaxInvocationBytes, Errors: []*Error{ErrRuleFailed, ErrTooManyCalls},
	})
	TasksList = define[TaskListInput, TaskList](Contract{
		Name: "tasks.list", Summary: "List this token's tasks, newest first",
		Method: http.MethodGet, Path: "/tasks", Scope: ScopeInvokeAny, Published: true,
	})
	TasksGet = define[TaskRef, Task](Contract{
		Name: "tasks.get", Summary: "Show one of this token's tasks",
		Method: http.MethodGet, Path: "/tasks/{id}", Scope: ScopeInvokeAny, Published: true,
	})
	TasksEvents = defineStream[TaskEventsInput, TaskEvent](Contract{
		Name: "tasks.events", Summary: "Read a task's events, or resume a stream of them",
		Method: http.MethodGet, Path: "/tasks/{id}/events", Scope: ScopeInvokeAny, Published: true, Errors: []*Error{ErrTooManyCalls},
	})
	TasksCancel = define[TaskRef, Task](Contract{
		Name: "tasks.cancel", Summary: "Cancel one of this token's tasks",
		Path: "/tasks/{id}/cancel", Status: http.StatusOK, Scope: ScopeInvokeAny, Published: true,
	})
)

// TaskDeclined is the status of a call for which the rule asked for no
// session. Any other task has its session's status.
const TaskDeclined SessionStatus = "declined"

// Task is a call as its caller sees it: a session without its prompt, paths or logs.
type Task struct {
	ID         string        `json:"id" doc:"Also the id of the delivery that the call made"`
	Entrypoint string        `json:"entrypoint"`
	ContextID  string        `json:"contextId"`
	Status     SessionStatus `json:"status" enum:"declined,held,queued,running,succeeded,failed,cancelled,interrupted"`
	Output     string        `json:"output,omitempty" doc:"The agent's result, once it has succeeded"`
	UpdatedAt  time.Time     `json:"updatedAt" doc:"When it was made, started or finished"`
}

// The kinds of a task's events.
const (
	TaskRunStart = "run-start"
	TaskStatus   = "status"
	TaskText     = "text"
	TaskRunEnd   = "run-end"
)

// TaskEvent is one step of a task.
type TaskEvent struct {
	Kind     string        `json:"kind" enum:"run-start,status,text,run-end"`
	TaskID   string        `json:"taskId"`
	Sequence string        `json:"sequence,omitempty" doc:"The position to resume after"`
	Status   SessionStatus `json:"status,omitempty" doc:"Of all but a text event"`
	Text     string        `json:"text,omitempty" doc:"Something the agent said"`
	Output   string        `json:"output,omitempty" doc:"In run-end, the result of a task that succeeded"`
}

// EventID implements [Event].
func (e TaskEvent) EventID() string { return e.Sequence }

// Invocation is a call to an entrypoint.
type Invocation struct {
	EntrypointRef
	Input     json.RawMessage `json:"input" audit:"-" doc:"Any JSON that the entrypoint's schema allows"`
	ContextID string          `json:"contextId,omitempty" max:"256" doc:"A label that groups tasks (default: the task's id)"`
}

// InvokeInput is the input of [EntrypointsInvoke].
type InvokeInput struct {
	Invocation
	Wait *Duration `json:"wait,omitempty" doc:"How long to wait for the result (default 30m); 0s returns at once"`
}

// TaskRef names a task.
type TaskRef struct {
	ID string `json:"id"`
}

// TaskEventsInput is the input of [TasksEvents].
type TaskEventsInput struct {
	TaskRef
	Tail
}

// TaskListInput selects tasks.
type TaskListInput struct {
	PageInput
	Status    []SessionStatus `json:"status,omitempty" max:"8" enum:"declined,held,queued,running,succeeded,failed,cancelled,interrupted"`
	ContextID string          `json:"contextId,omitempty"`
	Since     time.Time       `json:"since,omitzero" doc:"Only tasks updated from this time on"`
}

// TaskList is a page of tasks.
type TaskList struct {
	Page[Task]
	Total int `json:"total" doc:"How many tasks match, counted up to 10,000"`
}
