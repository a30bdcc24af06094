package entrypoint

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"uuid"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/operation"
)

const (
	defaultWait = 30 * time.Minute
	// ruleWait bounds the time from a call to its rule's answer.
	ruleWait = 2 * time.Minute
)

// payload is what the rule finds at /event/payload.
type payload struct {
	Caller string          `json:"caller"`
	Input  json.RawMessage `json:"input"`
}

// start delivers a call to its rule and records the task that comes of it.
func (s *Service) start(ctx context.Context, in api.Invocation) (task, error) {
	entrypoint, err := s.find(ctx, in.Key)
	if err != nil {
		return task{}, err
	}
	caller := operation.Caller(ctx)
	body, err := api.Marshal(payload{caller.Name, in.Input})
	if err != nil {
		return task{}, err
	}
	parsed, err := document.Parse(body)
	if err != nil {
		return task{}, api.ErrInvalid.With("input is %v", err)
	}
	parsed.Release()
	if err := checkInput(entrypoint, in.Input); err != nil {
		return task{}, err
	}

	// A retry under one idempotency key repeats the delivery id, so it finds the
	// first session even if the node that made it died before it could answer.
	id := cmp.Or(operation.Current(ctx).Repeat, uuid.New().String())
	// A session must not be left without its owner because the caller hung up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ruleWait)
	defer cancel()
	outcome, err := s.Runtime.Call(ctx, entrypoint.Rule, abi.Delivery{
		Kind: api.KindEntrypoint, Source: api.KindEntrypoint, DeliveryID: id, ReceivedAt: time.Now().UnixMilli(),
		Event: abi.Event{Name: in.Key, Payload: body},
	})
	switch {
	case errors.Is(err, api.ErrNotFound), outcome.Status == api.OutcomeRemoved:
		return task{}, api.ErrUnavailable.With("entrypoint %q is switched off", in.Key)
	case errors.Is(err, dispatch.ErrClosing), errors.Is(err, context.DeadlineExceeded):
		return task{}, api.ErrUnavailable.With("the rule has not answered delivery %s yet", id)
	case err != nil:
		return task{}, fmt.Errorf("deliver the call: %w", err)
	case outcome.Status.Failed(): // The reason speaks of grants and paths, so it is for the operator.
		return task{}, api.ErrRuleFailed.With("the rule failed on delivery %s", id)
	}
	// A skipped call may name the session of another caller.
	session := sql.NullString{String: outcome.SessionID, Valid: outcome.Status == api.OutcomeSession || outcome.Status == api.OutcomeDuplicate}
	_, err = s.DB.Exec(ctx, `INSERT INTO tasks (id, owner, entrypoint, context_id, session_id, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET session_id = COALESCE(tasks.session_id, excluded.session_id)`,
		id, caller.TokenID, in.Key, cmp.Or(in.ContextID, id), session, time.Now().UnixMilli())
	if err != nil {
		return task{}, fmt.Errorf("record the task: %w", err)
	}
	return s.findTask(ctx, id)
}

// invoke emits the task when it is made, and again when it or the wait ends.
func (s *Service) invoke(ctx context.Context, in api.InvokeInput, emit func(api.Task) error) error {
	t, err := s.start(ctx, in.Invocation)
	if err != nil {
		return err
	}
	wait := time.Duration(*cmp.Or(in.Wait, new(api.Duration(defaultWait))))
	if err := emit(t.Task); err != nil || t.Status.Finished() || wait == 0 {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if _, err := s.Sessions.Wait(waiting, t.sessionID); err != nil && waiting.Err() == nil {
		return err
	}
	if t, err = s.findTask(ctx, t.ID); err != nil {
		return err
	}
	return emit(t.Task)
}

func (s *Service) stream(ctx context.Context, in api.Invocation, emit func(api.TaskEvent) error) error {
	t, err := s.start(ctx, in)
	if err != nil {
		return err
	}
	return s.follow(ctx, t, api.Tail{Follow: true}, emit)
}
