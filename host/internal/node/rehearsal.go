package node

import (
	"context"

	"github.com/hookcell/hookcell/host/internal/rehearsal"
)

func (n *Node) openRehearsal(context.Context) error {
	service := &rehearsal.Service{Journal: n.journal, Rules: n.rules, Engine: n.Engine, Checker: n.config.Checker()}
	n.pipeline.Add(service.Operations()...)
	return nil
}
