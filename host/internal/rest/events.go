package rest

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

const (
	// openDelay gives a handler time to fail with a status of its own before a
	// quiet stream is answered with 200.
	openDelay = 250 * time.Millisecond
	// keepAlive stops proxies from closing a quiet stream.
	keepAlive = 15 * time.Second
)

// eventWriter sends server-sent events.
type eventWriter struct {
	mu     sync.Mutex
	w      http.ResponseWriter
	quiet  *time.Timer
	opened bool
	closed bool
}

// ServeEvents runs a stream and sends its values as server-sent events,
// followed by one end or error event.
func ServeEvents(w http.ResponseWriter, r *http.Request, p *pipeline.Pipeline, call pipeline.Call) {
	events := &eventWriter{w: w}
	call.Started = events.start
	call.Emit = events.value
	_, problem := p.Execute(r.Context(), call)
	events.close(problem)
}

func (e *eventWriter) start() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.quiet = time.AfterFunc(openDelay, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if !e.closed && e.send(": waiting\n\n") == nil {
			e.quiet.Reset(keepAlive)
		}
	})
}

func (e *eventWriter) value(output pipeline.Output) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	markReplay(e.w, output)
	if e.quiet != nil {
		e.quiet.Reset(keepAlive)
	}
	if event, ok := output.Value.(api.Event); ok && event.EventID() != "" {
		return e.send("id: %s\ndata: %s\n\n", event.EventID(), output.JSON)
	}
	return e.send("data: %s\n\n", output.JSON)
}

func (e *eventWriter) close(problem *api.Error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	if e.quiet != nil {
		e.quiet.Stop()
	}
	switch {
	case problem == nil:
		_ = e.send("event: %s\ndata: {}\n\n", api.EventEnd)
	case e.opened:
		_ = e.send("event: %s\ndata: %s\n\n", api.EventError, encodeProblem(problem))
	default:
		WriteError(e.w, problem)
	}
}

func (e *eventWriter) send(format string, args ...any) error {
	if !e.opened {
		e.opened = true
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("X-Accel-Buffering", "no")
	}
	if _, err := fmt.Fprintf(e.w, format, args...); err != nil {
		return err
	}
	return http.NewResponseController(e.w).Flush()
}
