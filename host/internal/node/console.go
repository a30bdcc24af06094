package node

import "context"

func (n *Node) openConsole(context.Context) error { return nil }
