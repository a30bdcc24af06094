package rest

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onePipe is a listener of one in-memory connection, which fake time can govern.
type onePipe struct {
	waiting chan net.Conn
	net.Listener
}

func (p onePipe) Accept() (net.Conn, error) {
	if conn, open := <-p.waiting; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (onePipe) Close() error { return nil }

// send serves handler, and returns a connection on which request has been written.
func send(t *testing.T, handler http.HandlerFunc, request string) net.Conn {
	client, server := net.Pipe()
	t.Cleanup(func() { client.Close() })
	listener := onePipe{waiting: make(chan net.Conn, 1)}
	listener.waiting <- server
	close(listener.waiting)
	require.ErrorIs(t, http.Serve(listener, impatiently(handler)), net.ErrClosed)
	_, err := io.WriteString(client, request)
	require.NoError(t, err)
	return client
}

const post = "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n"

func TestStalledReaderIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, failure := time.Now(), make(chan error)
		send(t, func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 1<<20))
			failure <- err
		}, post+"{}")
		assert.Error(t, <-failure)
		assert.Equal(t, stallTimeout, time.Since(start))
	})
}

func TestStalledSenderIsDroppedEvenIfUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := io.ReadAll(send(t, func(http.ResponseWriter, *http.Request) {}, post+"{"))
		assert.NoError(t, err)
	})
}

func TestSlowHandlerIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reply, err := io.ReadAll(send(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := ReadBody(r, 10)
			_, _ = r.Body.Read(nil)
			time.Sleep(time.Hour)
			assert.NoError(t, r.Context().Err())
			w.Header().Set("Connection", "close")
			_, _ = w.Write(body)
		}, post+"{}"))
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(string(reply), "{}"))
	})
}
