package node

import (
	"context"

	"github.com/hookcell/hookcell/host/internal/entrypoint"
)

func (n *Node) openEntrypoints(context.Context) error {
	n.entrypoints = entrypoint.New(entrypoint.Options{
		Config: n.config.Entrypoints.Config, TLS: n.config.Entrypoints.TLS, DB: n.db,
		Runtime: n.Runtime, Rules: n.rules, Sessions: n.sessions, Pipeline: n.pipeline, Logger: n.log,
	})
	n.pipeline.Add(n.entrypoints.Operations()...)
	return nil
}

// serveEntrypoints runs the listener of published rules until ctx ends.
func (n *Node) serveEntrypoints(ctx context.Context) error { return n.entrypoints.Run(ctx) }
