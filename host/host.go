// Package host embeds hookcell in a Go program. Open a host, register rules
// written in Go or loaded from WebAssembly, and dispatch deliveries to them, or
// let [Host.Serve] take webhooks as `hookcell serve` does.
//
// A host runs its own executable again to compile modules and to confine agents.
// Importing this package is all that takes.
package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/node"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/text"
)

// maxSafeInteger is the last integer that a rule in JavaScript reads exactly.
const maxSafeInteger = 1<<53 - 1

// ErrClosing is returned by a host that has begun to close.
var ErrClosing = dispatch.ErrClosing

// Options configure a host. The zero value is the default config.
type Options struct {
	// ConfigFile is a file as for `hookcell serve`. HOOKCELL_ variables apply too.
	ConfigFile string
	// Settings override both, as in {"data": "/var/lib/app", "journal.enabled": "false"}.
	Settings map[string]string
	// Logger defaults to hclog's default one.
	Logger hclog.Logger
}

// Host runs rules and their sessions. It is safe for concurrent use.
type Host struct {
	node   *node.Node
	client *api.Client
	close  func() error
}

// Open starts a host with the rules that were uploaded to it. It opens no listener.
func Open(ctx context.Context, options Options) (*Host, error) {
	c, err := config.Load(options.ConfigFile, options.Settings)
	if err != nil {
		return nil, err
	}
	if options.Logger == nil {
		options.Logger = hclog.Default()
	}
	n, err := node.Open(ctx, c, options.Logger, &redact.Secrets{})
	if err != nil {
		return nil, err
	}
	transport, stop := inProcess(n.AdminHandler())
	return &Host{
		node:   n,
		client: &api.Client{URL: "http://localhost" + c.Admin.BasePath, Token: n.AdminToken, HTTP: transport},
		close:  func() error { return errors.Join(stop(), n.Close()) },
	}, nil
}

// Dispatch offers a delivery, which the caller has authenticated, to the rules of
// its kind. It copies the payload, and returns once the delivery is in the
// journal, without waiting for any rule.
func (h *Host) Dispatch(delivery abi.Delivery) error {
	for _, field := range []struct{ name, value string }{
		{"kind", delivery.Kind}, {"source", delivery.Source}, {"deliveryId", delivery.DeliveryID}, {"event name", delivery.Event.Name},
	} {
		if strings.TrimSpace(field.value) == "" && field.name != "event name" {
			return fmt.Errorf("webhook delivery %s must be a non-empty string", field.name)
		}
		if len(field.value) > adapters.MaxNameBytes || field.value != text.Storable(field.value) {
			return fmt.Errorf("webhook delivery %s must be UTF-8 text of at most %d bytes", field.name, adapters.MaxNameBytes)
		}
	}
	if delivery.ReceivedAt < 0 || delivery.ReceivedAt > maxSafeInteger {
		return errors.New("webhook delivery receivedAt must be a non-negative safe integer")
	}
	delivery.Event.Payload = bytes.Clone(delivery.Event.Payload)
	return h.node.Runtime.Dispatch(delivery)
}

// Client calls the host's operations in process, as an administrator.
func (h *Host) Client() *api.Client { return h.client }

// Serve opens the configured listeners. When ctx ends it stops taking
// deliveries, gives those in memory a few seconds to settle, and returns.
func (h *Host) Serve(ctx context.Context) error { return h.node.Serve(ctx, func(node.URLs) {}) }

// Close cancels every rule's calls and waits for them. Their deliveries stay
// pending, and run when a host on the same data has rules with those ids. It may
// be called more than once.
func (h *Host) Close() error { return h.close() }
