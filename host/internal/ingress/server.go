package ingress

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// Limits on a sender's hold over the listener.
const (
	maxConnections = 2048
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
	requestTimeout = 60 * time.Second
	idleTimeout    = 60 * time.Second
)

// Server returns an HTTP server for the ingress that slow senders and idle
// connections cannot exhaust.
func (in *Ingress) Server() *http.Server {
	open := &connections{limit: maxConnections, since: map[net.Conn]time.Time{}}
	return &http.Server{
		Handler: in, ConnState: open.track, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, IdleTimeout: idleTimeout,
		WriteTimeout: 2 * requestTimeout, DisableGeneralOptionsHandler: true,
	}
}

// connections makes room for a newcomer by closing the connection that has gone
// longest without starting or finishing a request. Turning newcomers away would
// let whoever fills the table lock honest senders out.
type connections struct {
	limit int
	mu    sync.Mutex
	since map[net.Conn]time.Time
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, known := c.since[conn]
	switch {
	case state == http.StateClosed || state == http.StateHijacked:
		delete(c.since, conn)
	case state == http.StateNew || known:
		c.since[conn] = time.Now()
	}
	if len(c.since) > c.limit {
		stalest := conn
		for other, since := range c.since {
			if since.Before(c.since[stalest]) {
				stalest = other
			}
		}
		delete(c.since, stalest)
		go stalest.Close() // closing a TLS connection can block
	}
}
