package node

import (
	"context"

	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/rehearsal"
)

func (n *Node) openRehearsal(context.Context) error {
	checker := func() *answer.Checker { return n.current().Checker() }
	service := &rehearsal.Service{Journal: n.journal, Rules: n.rules, Engine: n.Engine, Checker: checker}
	n.pipeline.Add(service.Operations()...)
	return nil
}
