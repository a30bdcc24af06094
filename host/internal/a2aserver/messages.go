package a2aserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

// skillKey is the metadata that picks an entrypoint.
const skillKey = "skillId"

func (x exchange) SendMessage(ctx context.Context, r *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	task, err := x.start(ctx, r)
	if err == nil && !task.Status.Finished() && (r.Config == nil || !r.Config.ReturnImmediately) {
		if err = x.follow(ctx, task, nil); err == nil {
			task, err = x.get(ctx, a2a.TaskID(task.ID))
		}
	}
	if err != nil {
		return nil, err
	}
	return toTask(task), nil
}

func (x exchange) SendStreamingMessage(ctx context.Context, r *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return x.events(ctx, func() (api.Task, error) { return x.start(ctx, r) })
}

// start calls an entrypoint without waiting. A message that is sent again
// finds the task it made the first time.
func (x exchange) start(ctx context.Context, r *a2a.SendMessageRequest) (task api.Task, err error) {
	switch {
	case r.Message == nil || r.Message.ID == "" || len(r.Message.Parts) == 0:
		return task, a2a.NewError(a2a.ErrInvalidParams, "a message needs a messageId and parts")
	case r.Config != nil && r.Config.PushConfig != nil:
		return task, a2a.ErrPushNotificationNotSupported
	case r.Message.TaskID != "":
		if _, err := x.get(ctx, r.Message.TaskID); err != nil {
			return task, err
		}
		return task, a2a.NewError(a2a.ErrUnsupportedOperation, "a task takes one message; send this one without a taskId")
	}
	in := api.InvokeInput{ContextID: r.Message.ContextID, Wait: new(api.Duration(0))}
	if in.Key, err = x.skill(ctx, r); err != nil {
		return task, err
	}
	if in.Input, err = x.input(); err != nil {
		return task, err
	}
	repeat := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", r.Message.ID, in.Key, in.ContextID, in.Input))
	task, err = execute[api.Task](ctx, x, api.EntrypointsInvoke.Contract, in, pipeline.Call{
		Params: url.Values{"key": {in.Key}}, IdempotencyKey: cmp.Or(x.header.Get("Idempotency-Key"), fmt.Sprintf("%x", repeat)),
	})
	if err != nil {
		return task, err
	}
	return x.get(ctx, a2a.TaskID(task.ID)) // A replayed task may have moved on.
}

// skill returns the entrypoint that a message names, or else the only one that
// its token may call.
func (x exchange) skill(ctx context.Context, r *a2a.SendMessageRequest) (string, error) {
	for _, metadata := range []map[string]any{r.Message.Metadata, r.Metadata} {
		if key, named := metadata[skillKey]; named {
			return fmt.Sprint(key), nil
		}
	}
	offers, err := execute[api.Page[api.Offer]](ctx, x, api.EntrypointsOffers.Contract, api.None{}, pipeline.Call{})
	switch {
	case err != nil:
		return "", err
	case len(offers.Items) == 0:
		return "", a2a.NewError(a2a.ErrUnauthorized, "this token may call none of the skills")
	case len(offers.Items) > 1:
		return "", a2a.NewError(a2a.ErrInvalidParams, "this token may call several skills; name one in the message's metadata as "+skillKey)
	}
	return offers.Items[0].Key, nil
}

// input returns a message's one data part, or its text parts as one string. It
// reads the request again, because the SDK rounds the numbers in data.
func (x exchange) input() (json.RawMessage, error) {
	var request struct {
		Params struct {
			Message struct {
				Parts []struct {
					Text *string
					Data json.RawMessage
				}
			}
		}
	}
	if err := json.Unmarshal(x.body, &request); err != nil {
		return nil, a2a.ErrInvalidParams
	}
	var lines []string
	for _, part := range request.Params.Message.Parts {
		switch {
		case part.Text != nil:
			lines = append(lines, *part.Text)
		case part.Data != nil && len(request.Params.Message.Parts) == 1:
			return part.Data, nil
		default:
			return nil, a2a.NewError(a2a.ErrUnsupportedContentType, "send either text parts or one data part")
		}
	}
	return api.Marshal(strings.Join(lines, "\n"))
}
