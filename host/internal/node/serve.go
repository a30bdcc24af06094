package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/certificate"
)

// At shutdown, requests under way get shutdownTime, and then the rule calls in
// memory get drainTime. What is left stays pending in the journal.
const (
	shutdownTime = 5 * time.Second
	drainTime    = 5 * time.Second
)

// The files in the data folder that tell a local client where the listeners are.
const (
	AdminURLFile   = "admin-url"
	IngressURLFile = "ingress-url"
)

// URLs says where a node listens.
type URLs struct{ Ingress, Admin string }

// Serve opens the listeners, calls ready, and serves until ctx ends or a part of
// the node fails. It then stops intake and drains; the node must still be closed.
func (n *Node) Serve(ctx context.Context, ready func(URLs)) error {
	ctx, cancel := context.WithCancel(ctx)
	var listeners sync.WaitGroup
	defer func() {
		n.pipeline.Drain()
		cancel()
		listeners.Wait()
		draining, stop := context.WithTimeout(context.Background(), drainTime)
		defer stop()
		n.Runtime.Drain(draining)
	}()

	var urls URLs
	c := n.config
	adminServer := &http.Server{Handler: n.AdminHandler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	for _, e := range []endpoint{
		{"ingress", c.Ingress.Listen, "", IngressURLFile, c.Ingress.TLS, n.ingress.Server(), &urls.Ingress},
		{"admin", c.Admin.Listen, c.Admin.BasePath, AdminURLFile, c.Admin.TLS, adminServer, &urls.Admin},
	} {
		opened, err := n.listen(e)
		if err != nil {
			return fmt.Errorf("open the %s listener: %w", e.section, err)
		}
		listeners.Go(func() { n.serveOn(ctx, e.server, opened...) })
	}
	listeners.Go(func() {
		if err := n.serveEntrypoints(ctx); err != nil {
			n.fail(err)
		}
	})
	n.log.Info("listening", "ingress", urls.Ingress, "admin", urls.Admin, "node", n.member.Name())
	ready(urls)

	select {
	case <-ctx.Done():
		n.log.Info("stopping")
		return nil
	case err := <-n.failed:
		return err
	}
}

// endpoint is a listener that the local CLI must be able to find.
type endpoint struct {
	section, address, basePath, urlFile string
	tls                                 certificate.Files
	server                              *http.Server
	url                                 *string
}

// listen gives an endpoint with TLS a second, plain listener on loopback. The
// certificate is for a public name, which the local CLI could not check.
func (n *Node) listen(e endpoint) ([]net.Listener, error) {
	listener, err := e.tls.Listen(e.address, n.log)
	if err != nil {
		return nil, err
	}
	opened := []net.Listener{listener}
	localURL := LocalURL(listener.Addr().String()) + e.basePath
	*e.url = localURL
	if e.tls.Enabled() {
		plain, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, listener.Close())
		}
		*e.url = strings.Replace(localURL, "http", "https", 1)
		opened, localURL = append(opened, plain), LocalURL(plain.Addr().String())+e.basePath
	}
	// A full disk must not keep the host from starting.
	if err := os.WriteFile(filepath.Join(n.config.Data, e.urlFile), []byte(localURL+"\n"), 0o600); err != nil {
		n.log.Warn("the local CLI will need HOOKCELL_URL", "error", err)
	}
	return opened, nil
}

// serveOn serves until ctx ends, and lets requests under way finish.
func (n *Node) serveOn(ctx context.Context, server *http.Server, listeners ...net.Listener) {
	server.ErrorLog = log.New(serverLog{n.log}, "", 0)
	var serving sync.WaitGroup
	defer serving.Wait()
	for _, listener := range listeners {
		serving.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				n.fail(err)
			}
		})
	}
	<-ctx.Done()
	finishing, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	if server.Shutdown(finishing) != nil {
		_ = server.Close()
	}
}

// serverLog takes the HTTP server's own messages.
type serverLog struct{ hclog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	level := hclog.Warn
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		level = hclog.Debug // any stranger can cause these at will
	}
	l.Log(level, string(bytes.TrimSpace(line)))
	return len(line), nil
}

// LocalURL is how a program on this machine reaches a listener's address.
func LocalURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
