// Package a2aserver projects entrypoints and tasks onto the JSON-RPC binding of
// A2A. It keeps no state: every method is one or more calls of the pipeline.
package a2aserver

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	a2alog "github.com/a2aproject/a2a-go/v2/log"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/rest"
)

// quiet drops the SDK's own log, which only tells of clients that hung up.
var quiet = slog.New(slog.DiscardHandler)

// Handler serves A2A.
func Handler(p *pipeline.Pipeline) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := rest.ReadBody(r, api.MaxInvocationBytes)
		if len(body) > api.MaxInvocationBytes {
			err = pipeline.TooLarge(api.MaxInvocationBytes)
		}
		if err != nil {
			rest.WriteError(w, p.Declare(r.Context(), err, nil, ""))
			return
		}
		r = r.WithContext(a2alog.AttachLogger(r.Context(), quiet))
		r.Body = io.NopCloser(bytes.NewReader(body))
		methods := &a2asrv.InterceptedHandler{Handler: exchange{p, r.Header, body}, Logger: quiet}
		a2asrv.NewJSONRPCHandler(methods, a2asrv.WithTransportKeepAlive(15*time.Second)).ServeHTTP(w, r)
	})
}

// exchange answers one JSON-RPC request.
type exchange struct {
	pipeline *pipeline.Pipeline
	header   http.Header
	body     []byte
}

// execute runs an operation whose output is an O. The call may carry an
// idempotency key and an Emit.
func execute[O any](ctx context.Context, x exchange, op *api.Contract, input any, call pipeline.Call) (O, error) {
	call.Operation, call.Credential, call.Surface = op.Name, access.FromHeader(x.header), "a2a"
	call.Body = func(int64) ([]byte, error) { return api.Marshal(input) }
	output, problem := x.pipeline.Execute(ctx, call)
	value, _ := output.Value.(O)
	if problem != nil {
		return value, translate(op, problem)
	}
	return value, nil
}

var errorsByCode = map[string]error{
	api.ErrInvalid.Code: a2a.ErrInvalidParams, api.ErrTooLarge.Code: a2a.ErrInvalidParams, api.ErrKeyReused.Code: a2a.ErrInvalidParams,
	api.ErrUnauthenticated.Code: a2a.ErrUnauthenticated, api.ErrForbidden.Code: a2a.ErrUnauthorized,
	api.ErrNotFound.Code: a2a.ErrTaskNotFound, api.ErrConflict.Code: a2a.ErrTaskNotCancelable,
	api.ErrInternal.Code: a2a.ErrInternalError,
}

func translate(op *api.Contract, problem *api.Error) error {
	kind := cmp.Or(errorsByCode[problem.Code], a2a.ErrServerError)
	if problem.Is(api.ErrNotFound) && !strings.HasPrefix(op.Name, "tasks.") {
		kind = a2a.ErrInvalidParams // The skill is what is missing.
	}
	return a2a.NewError(kind, problem.Error()).WithDetails(map[string]any{
		"code": problem.Code, "suggestion": problem.Suggestion, "requestId": problem.RequestID,
	})
}

func (exchange) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, a2a.ErrPushNotificationNotSupported
}

func (exchange) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, a2a.ErrPushNotificationNotSupported
}

func (exchange) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, a2a.ErrPushNotificationNotSupported
}

func (exchange) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return a2a.ErrPushNotificationNotSupported
}

func (exchange) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.ErrUnsupportedOperation
}
