package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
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
	adminServer := &http.Server{Handler: n.AdminHandler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	for _, l := range []struct {
		key, address, basePath, file string
		server                       *http.Server
		url                          *string
	}{
		{"ingress.listen", n.config.Ingress.Listen, "", IngressURLFile, n.ingress.Server(), &urls.Ingress},
		{"admin.listen", n.config.Admin.Listen, n.config.Admin.BasePath, AdminURLFile, adminServer, &urls.Admin},
	} {
		listener, err := net.Listen("tcp", l.address)
		if err != nil {
			return fmt.Errorf("%s: %w", l.key, err)
		}
		listeners.Go(func() { n.serveOn(ctx, l.server, listener) })
		*l.url = LocalURL(listener.Addr().String()) + l.basePath
		// A full disk must not keep the host from starting.
		if err := os.WriteFile(filepath.Join(n.config.Data, l.file), []byte(*l.url+"\n"), 0o600); err != nil {
			n.log.Warn("the local CLI will need HOOKCELL_URL", "error", err)
		}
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

// serveOn serves until ctx ends, and lets requests under way finish.
func (n *Node) serveOn(ctx context.Context, server *http.Server, listener net.Listener) {
	server.ErrorLog = n.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn})
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			n.fail(err)
		}
	})
	<-ctx.Done()
	finishing, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	if server.Shutdown(finishing) != nil {
		_ = server.Close()
	}
}

// LocalURL is how a program on this machine reaches a listener's address.
func LocalURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
