package node

import (
	"context"

	"github.com/hookcell/hookcell/host/internal/console"
	"github.com/hookcell/hookcell/host/internal/deliveries"
	"github.com/hookcell/hookcell/host/internal/outline"
	"github.com/hookcell/hookcell/host/internal/signin"
)

func (n *Node) openConsole(context.Context) error {
	signIns := signin.New(n.db)
	n.pipeline.Add(signIns.Operations()...)
	n.pipeline.Add(outline.Operation((&deliveries.Service{Journal: n.journal}).Payload))
	n.adminRoutes = append(n.adminRoutes, console.Routes(console.Options{
		Pipeline: n.pipeline, SignIns: signIns, BasePath: n.config.Admin.BasePath,
		Kinds: ruleKinds(), JournalOff: !n.config.Journal.Enabled,
	})...)
	return nil
}
