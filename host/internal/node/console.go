package node

import (
	"context"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/console"
	"github.com/hookcell/hookcell/host/internal/deliveries"
	"github.com/hookcell/hookcell/host/internal/outline"
	"github.com/hookcell/hookcell/host/internal/signin"
	"github.com/hookcell/hookcell/host/internal/sources"
)

func (n *Node) openConsole(context.Context) error {
	signIns := signin.New(n.db)
	n.pipeline.Add(signIns.Operations()...)
	n.pipeline.Add(outline.Operation((&deliveries.Service{Journal: n.journal}).Payload))
	n.adminRoutes = append(n.adminRoutes, console.Routes(console.Options{
		Pipeline: n.pipeline, SignIns: signIns, BasePath: n.config.Admin.BasePath,
		Kinds: append(sources.Kinds(), api.KindEntrypoint), JournalOff: !n.config.Journal.Enabled,
	})...)
	return nil
}
