package rest

import (
	"io"
	"net/http"
	"time"
)

const (
	// stallTimeout is how long a client may take over one chunk. Until then it
	// holds up its own handler and nothing else.
	stallTimeout = 30 * time.Second
	chunkBytes   = 256 << 10
)

// impatiently drops a client that stalls while it sends or reads.
func impatiently(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			body := &impatientBody{ReadCloser: r.Body, control: http.NewResponseController(w)}
			body.extend() // The server skips a body that the handler leaves unread.
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(impatient{w}, r)
	})
}

type impatientBody struct {
	io.ReadCloser
	control *http.ResponseController
	// ended matters because a deadline past the body's end would cancel the request.
	ended bool
}

func (b *impatientBody) Read(data []byte) (int, error) {
	if !b.ended {
		b.extend()
	}
	n, err := b.ReadCloser.Read(data)
	b.ended = err != nil
	return n, err
}

func (b *impatientBody) extend() { _ = b.control.SetReadDeadline(time.Now().Add(stallTimeout)) }

// impatient is a writer that fails once its reader stalls, however long the
// whole reply takes.
type impatient struct{ http.ResponseWriter }

func (i impatient) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		i.extend()
		var n int
		n, err = i.ResponseWriter.Write(data[written:min(len(data), written+chunkBytes)])
		written += n
	}
	return written, err
}

func (i impatient) Flush() { _ = i.FlushError() } // The next write fails too.

func (i impatient) FlushError() error {
	i.extend()
	return http.NewResponseController(i.ResponseWriter).Flush()
}

func (i impatient) Unwrap() http.ResponseWriter { return i.ResponseWriter }

// extend fails only if the connection has, which the write will report.
func (i impatient) extend() {
	_ = http.NewResponseController(i.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTimeout))
}
