package node

import "context"

func (n *Node) openEntrypoints(context.Context) error { return nil }

// serveEntrypoints runs the listener of published rules until ctx ends.
func (n *Node) serveEntrypoints(context.Context) error { return nil }
