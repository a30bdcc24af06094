package entrypoint

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/a2aserver"
	"github.com/hookcell/hookcell/host/internal/directory"
	"github.com/hookcell/hookcell/host/internal/openapi"
	"github.com/hookcell/hookcell/host/internal/rest"
)

// closeGrace is how long open calls may go on after the listener has closed.
const closeGrace = 5 * time.Second

// listener is the socket that is open while something is published.
type listener struct {
	mu      sync.Mutex
	socket  net.Listener
	server  *http.Server
	stopped bool
	serving sync.WaitGroup
}

// Plan returns every route of the listener.
func (s *Service) Plan() []rest.Route {
	plan := slices.Concat(
		rest.Operations(s.Pipeline, "entrypoint", s.Pipeline.Contracts(true)),
		directory.Routes(s.Pipeline, s.Config.Config, s.Config.BasePath, s.published),
		[]rest.Route{rest.Health, {
			Method: http.MethodPost, Path: directory.A2APath, Scope: api.ScopeInvokeAny,
			Summary: "Speak A2A over JSON-RPC", Handler: a2aserver.Handler(s.Pipeline),
		}},
	)
	return append(plan, openapi.Route(s.Config.Name, s.Config.BasePath, plan))
}

// URL returns where this node takes calls, or "" while its listener is closed.
func (s *Service) URL() string {
	s.listener.mu.Lock()
	defer s.listener.mu.Unlock()
	switch {
	case s.listener.socket == nil:
		return ""
	case s.Config.PublicURL != "":
		return s.Config.PublicURL
	case s.TLS.Enabled():
		return "https://" + s.listener.socket.Addr().String() + s.Config.BasePath
	}
	return "http://" + s.listener.socket.Addr().String() + s.Config.BasePath
}

// syncListener opens or closes the listener to match what is published.
func (s *Service) syncListener(ctx context.Context) error {
	s.listener.mu.Lock()
	defer s.listener.mu.Unlock()
	var wanted bool
	if err := s.DB.Read().QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM entrypoints)`).Scan(&wanted); err != nil {
		return fmt.Errorf("look for entrypoints: %w", err)
	}
	if wanted {
		return s.open()
	}
	s.listener.close()
	return nil
}

// whileOpen runs store only if the listener can be opened, and keeps it so meanwhile.
func (s *Service) whileOpen(store func() error) error {
	s.listener.mu.Lock()
	defer s.listener.mu.Unlock()
	if err := s.open(); err != nil {
		return api.ErrUnavailable.With("%v", err).Suggest("Free the port, or change entrypoints.listen.")
	}
	defer s.DB.Notify(topic)
	return store()
}

// open and close need the listener's lock.
func (s *Service) open() error {
	l := &s.listener
	if l.socket != nil || l.stopped {
		return nil
	}
	socket, err := s.TLS.Listen(s.Config.Listen, s.Logger)
	if err != nil {
		return fmt.Errorf("open the listener for entrypoints: %w", err)
	}
	server := &http.Server{
		Handler:           rest.Serve(s.Pipeline, s.Config.BasePath, s.Plan()),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: s.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	l.socket, l.server = socket, server
	l.serving.Go(func() {
		if err := server.Serve(socket); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			s.Logger.Error("entrypoints are not served", "error", err)
		}
	})
	s.Logger.Info("serving entrypoints", "address", socket.Addr().String())
	return nil
}

func (l *listener) close() {
	if l.socket == nil {
		return
	}
	server := l.server
	l.socket.Close() // At once, so that the port can be opened again.
	l.socket, l.server = nil, nil
	l.serving.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	})
}

// stop closes the listener for good and waits for its calls.
func (l *listener) stop() {
	l.mu.Lock()
	l.stopped = true
	l.close()
	l.mu.Unlock()
	l.serving.Wait()
}
