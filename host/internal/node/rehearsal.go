package node

import "context"

func (n *Node) openRehearsal(context.Context) error { return nil }
