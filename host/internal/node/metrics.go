package node

import (
	"context"
	"net/http"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/metrics"
	"github.com/hookcell/hookcell/host/internal/rest"
)

func (n *Node) openMetrics(context.Context) error {
	n.adminRoutes = append(n.adminRoutes, rest.Route{
		Method: http.MethodGet, Path: "/metrics", Scope: api.ScopeMetricsRead, Summary: "Report metrics in Prometheus's format",
		Handler: metrics.Handler(metrics.Services{
			Ingress: n.ingress, Runtime: n.Runtime, Journal: n.journal, Sessions: n.sessions, Replies: n.replies,
			Ready: n.ready, ReloadFailed: n.reloadFailed.Load,
		}),
	})
	return nil
}
