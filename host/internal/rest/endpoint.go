package rest

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

// endpoint serves one operation.
type endpoint struct {
	pipeline *pipeline.Pipeline
	contract *api.Contract
	surface  string
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	params, badQuery := url.ParseQuery(r.URL.RawQuery)
	for _, name := range e.contract.PathParams() {
		params.Set(name, r.PathValue(name))
	}
	if id := r.Header.Get("Last-Event-ID"); id != "" && e.contract.Feed() {
		params.Set("after", id)
	}
	call := pipeline.Call{
		Operation: e.contract.Name, Credential: access.FromHeader(r.Header), Surface: e.surface,
		RequestID: pipeline.NewRequestID(), IdempotencyKey: r.Header.Get("Idempotency-Key"), Params: params,
		Body: func(limit int64) ([]byte, error) {
			if badQuery != nil {
				return nil, api.ErrInvalid.With("the query string is malformed: %v", badQuery)
			}
			return ReadBody(r, limit)
		},
	}
	w.Header().Set("X-Request-Id", call.RequestID)
	if e.contract.AlwaysStreams() || e.contract.Streams && strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		ServeEvents(w, r, e.pipeline, call)
		return
	}
	output, problem := e.pipeline.Execute(r.Context(), call)
	if problem != nil {
		WriteError(w, problem)
		return
	}
	markReplay(w, output)
	write(w, e.contract.Status, "application/json", output.JSON)
}

func markReplay(w http.ResponseWriter, output pipeline.Output) {
	if output.Replayed {
		w.Header().Set("Idempotency-Replayed", "true")
	}
}

// ReadBody reads at most one byte more than limit.
func ReadBody(r *http.Request, limit int64) ([]byte, error) {
	switch {
	case r.ContentLength == 0:
		return nil, nil
	case r.ContentLength > limit:
		return nil, pipeline.TooLarge(limit)
	}
	// The spare room takes the end of the stream, and then the path's fields.
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+2*bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r.Body, limit+1)); err != nil {
		return nil, api.ErrInvalid.With("the body could not be read: %v", err)
	}
	return body.Bytes(), nil
}
