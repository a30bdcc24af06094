// Package deliveries answers an operator's questions about the journal, and
// replays what is in it.
package deliveries

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	defaultHours = 24
	// A feed with no position starts this many deliveries back.
	feedHistory  = 10
	feedPageSize = 256
	// feedPause spaces a feed's queries, and lets most deliveries settle before they are shown.
	feedPause = 50 * time.Millisecond
)

// Service is the operations on deliveries.
type Service struct {
	DB      *store.DB
	Journal *journal.Journal
	Runtime *dispatch.Runtime
}

// Operations returns the handlers of this package's operations.
func (s *Service) Operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(api.DeliveriesList, s.List),
		operation.Implement(api.DeliveriesGet, s.Get),
		operation.Implement(api.DeliveriesPayload, s.Payload),
		operation.Implement(api.DeliveriesActivity, s.Activity),
		operation.ImplementStream(api.DeliveriesWatch, s.Watch),
		operation.ImplementStream(api.DeliveriesReplay, s.Replay),
	}
}

// List returns a page of deliveries, newest first.
func (s *Service) List(ctx context.Context, in api.DeliveryListInput) (api.Page[api.Delivery], error) {
	page, err := s.Journal.List(ctx, in)
	for _, delivery := range page.Items {
		dropQuotes(delivery)
	}
	return page, err
}

// Get returns a delivery with the outcome of every rule.
func (s *Service) Get(ctx context.Context, in api.DeliveryRef) (api.Delivery, error) {
	id, err := s.Journal.Resolve(ctx, in.ID)
	if err != nil {
		return api.Delivery{}, err
	}
	delivery, err := s.Journal.Get(ctx, id)
	if !operation.Caller(ctx).Can(api.ScopePayloadsRead) {
		dropQuotes(delivery)
	}
	return delivery, err
}

// dropQuotes removes the parts of outcomes in which a rule can copy a payload at length.
func dropQuotes(delivery api.Delivery) {
	for i := range delivery.Outcomes {
		outcome := &delivery.Outcomes[i]
		outcome.Logs, outcome.Stack, outcome.Answer = nil, "", nil
	}
}

// Payload returns a payload, or the part of it at a pointer.
func (s *Service) Payload(ctx context.Context, in api.PayloadInput) (api.Payload, error) {
	if !document.ValidPointer(in.Pointer) {
		return api.Payload{}, api.ErrInvalid.With("%q is not a JSON pointer such as /action", in.Pointer)
	}
	receipt, err := s.read(ctx, in.ID)
	if err != nil {
		return api.Payload{}, err
	}
	payload, err := document.Parse(receipt.Event.Payload)
	if err != nil {
		return api.Payload{}, err
	}
	defer payload.Release()
	part, found := payload.Lookup(in.Pointer)
	if !found {
		return api.Payload{}, api.ErrNotFound.With("the payload has nothing at %s", in.Pointer)
	}
	return api.Payload{Payload: part}, nil
}

func (s *Service) read(ctx context.Context, ref string) (*journal.Receipt, error) {
	id, err := s.Journal.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.Journal.Reader().Read(ctx, id)
}

// Activity returns the hourly counts and the backlog.
func (s *Service) Activity(ctx context.Context, in api.ActivityInput) (activity api.Activity, err error) {
	if activity.Hours, err = s.Journal.Activity(ctx, cmp.Or(in.Hours, defaultHours)); err == nil {
		activity.Backlog, err = s.Journal.Backlog(ctx)
	}
	return activity, err
}

// Watch emits each delivery once, in journal order, as it stands at that moment.
func (s *Service) Watch(ctx context.Context, in api.DeliveryWatchInput, emit func(api.Delivery) error) error {
	changed, stop := s.DB.Watch(journal.Topic)
	defer stop()
	filter := api.DeliveryFilter{Source: in.Source, Event: in.Event}
	after, err := s.feedStart(ctx, in.After, filter)
	for err == nil {
		if after, err = s.emitAfter(ctx, filter, after, emit); err != nil || !in.Follow {
			break
		}
		select {
		case <-changed:
			time.Sleep(feedPause)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (s *Service) feedStart(ctx context.Context, after string, filter api.DeliveryFilter) (int64, error) {
	if after == "" {
		page, err := s.Journal.List(ctx, api.DeliveryListInput{Limit: feedHistory + 1, DeliveryFilter: filter})
		if err != nil || len(page.Items) <= feedHistory {
			return 0, err
		}
		after = page.Items[feedHistory].ID
	}
	id, err := strconv.ParseInt(after, 10, 64)
	if err != nil {
		return 0, api.ErrInvalid.With("%q is not the id of a delivery", after)
	}
	return id, nil
}

// emitAfter catches up with the journal, and returns how far that was.
func (s *Service) emitAfter(ctx context.Context, filter api.DeliveryFilter, after int64, emit func(api.Delivery) error) (int64, error) {
	ids, err := s.Journal.Span(ctx, filter)
	for ids.First = after + 1; err == nil; {
		var page []api.Delivery
		page, err = s.Journal.Oldest(ctx, filter, ids, feedPageSize)
		for _, delivery := range page {
			dropQuotes(delivery)
			if err := emit(delivery); err != nil {
				return 0, err
			}
		}
		if len(page) < feedPageSize || err != nil {
			break
		}
		ids.First, err = strconv.ParseInt(page[len(page)-1].ID, 10, 64)
		ids.First++
	}
	return max(after, ids.Last), err
}
