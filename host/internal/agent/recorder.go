package agent

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/text"
)

// The limits of one run. Passing one of the first three fails it.
const (
	maxResultBytes = 1 << 20
	maxStreamBytes = 64 << 20 // of the protocol, and again of stderr
	maxFrameBytes  = 16 << 20

	maxEventBytes  = 64 << 10
	maxDetailBytes = 8 << 10
	maxErrorBytes  = 2 << 10
	tailLines      = 10
)

// allowance is what a part of the log may still take.
type allowance struct{ events, bytes int }

func (a allowance) spent() bool { return a.events <= 0 || a.bytes <= 0 }

// recorder is the one way out for anything an agent says: it cleans, bounds and
// serialises events. It is safe for concurrent use.
type recorder struct {
	secrets *redact.Secrets
	stderr  *lineWriter
	// abort ends the run with a cause.
	abort context.CancelCauseFunc

	mu   sync.Mutex
	emit func(Event)
	// Noise on stderr has its own allowance, so it cannot crowd out the rest.
	conversation, noise allowance
	tail                string
}

func newRecorder(secrets *redact.Secrets, emit func(Event), abort context.CancelCauseFunc) *recorder {
	r := &recorder{
		secrets: secrets, emit: emit, abort: abort,
		conversation: allowance{events: 9000, bytes: 7 << 20},
		noise:        allowance{events: 1000, bytes: 1 << 20},
	}
	r.stderr = r.lines("stderr", maxStreamBytes, func(lines string) {
		r.tail = lastLines(r.tail + lines)
		r.record(Event{Type: EventStderr, Text: lines})
	})
	return r
}

// clean cuts last, because half a secret would no longer be recognised.
func (r *recorder) clean(s string, maxBytes int) string {
	return text.Cut(r.secrets.Redact(text.Printable(s)), maxBytes)
}

func (r *recorder) record(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	left := &r.conversation
	if event.Type == EventStderr {
		left = &r.noise
	}
	if left.spent() {
		return
	}
	event.Text = strings.TrimRight(r.clean(event.Text, maxEventBytes), "\n")
	event.Detail = r.clean(event.Detail, maxDetailBytes)
	if strings.TrimSpace(event.Text) == "" {
		return
	}
	r.emit(event)
	left.events--
	left.bytes -= len(event.Text) + len(event.Detail)
	if left.spent() {
		r.emit(Event{Type: EventNotice, Text: "the log is full: more " + event.Type + " output is not recorded"})
	}
}

func (r *recorder) notice(format string, args ...any) {
	r.record(Event{Type: EventNotice, Text: fmt.Sprintf(format, args...)})
}

// explain cleans an error's text and adds the end of stderr, which must be closed.
func (r *recorder) explain(err error) error {
	if err == nil {
		return nil
	}
	message := r.clean(err.Error(), maxErrorBytes)
	tail := strings.TrimSpace(r.clean(r.tail, len(r.tail)+maxErrorBytes))
	if tail != "" {
		message += "\nlast lines of stderr:\n" + strings.ToValidUTF8(tail[max(0, len(tail)-maxErrorBytes):], "")
	}
	return &failure{message: message, cause: err}
}

type failure struct {
	message string
	cause   error
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.cause }

func lastLines(lines string) string {
	start := len(lines) - 1
	for range tailLines {
		if start = strings.LastIndexByte(lines[:start], '\n'); start < 0 {
			break
		}
	}
	return lines[start+1:]
}

// lineWriter hands on whole lines, so that no secret is split between events.
// The part of a line that would not fit an event is dropped.
type lineWriter struct {
	deliver  func(lines string)
	overflow func()
	left     int
	partial  []byte
}

// lines returns a writer that aborts the run after limit bytes.
func (r *recorder) lines(stream string, limit int, deliver func(string)) *lineWriter {
	return &lineWriter{deliver: deliver, left: limit, overflow: func() { r.abort(flooded(stream, limit)) }}
}

func flooded(stream string, limit int) error {
	return fmt.Errorf("the agent flooded its output: more than %d MiB of %s", limit>>20, stream)
}

func (w *lineWriter) Write(p []byte) (int, error) {
	if w.left -= len(p); w.left < 0 {
		w.overflow()
		return len(p), nil
	}
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		w.deliver(string(w.partial) + string(p[:end]))
		w.partial = w.partial[:0]
	}
	if len(w.partial) <= 2*maxEventBytes {
		w.partial = append(w.partial, p[end:]...)
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.deliver(string(w.partial) + "\n")
		w.partial = nil
	}
}
