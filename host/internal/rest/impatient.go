package rest

import (
	"net/http"
	"time"
)

const (
	// stallTimeout is how long a reader may take over one chunk. Until then it
	// holds up its own handler and nothing else.
	stallTimeout = 30 * time.Second
	chunkBytes   = 256 << 10
)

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
