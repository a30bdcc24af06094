// Package admin is the route plan of the admin listener: the REST API, its
// OpenAPI document, MCP, health and readiness.
package admin

import (
	"context"
	"net/http"
	"slices"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/mcpserver"
	"github.com/hookcell/hookcell/host/internal/openapi"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/rest"
)

// Options says what the listener serves.
type Options struct {
	// Pipeline has all its handlers.
	Pipeline *pipeline.Pipeline
	BasePath string
	// Ready returns why the node should get no traffic, or nil. Anyone can read
	// the detail of an [api.ErrUnavailable]; other errors are only logged.
	Ready func(context.Context) error
	// Routes are served beside the operations.
	Routes []rest.Route
}

// Handler serves [Plan].
func Handler(o Options) http.Handler { return rest.Serve(o.Pipeline, o.BasePath, Plan(o)) }

// Plan returns every route of the listener.
func Plan(o Options) []rest.Route {
	plan := slices.Concat(rest.Operations(o.Pipeline, "rest", o.Pipeline.Contracts(false)), o.Routes, []rest.Route{
		rest.Health,
		{Method: http.MethodGet, Path: "/ready", Public: true, Summary: "Answer 200 if the node can take work, else 503", Handler: http.HandlerFunc(o.ready)},
		{Method: http.MethodPost, Path: "/mcp", Summary: "Speak MCP over streamable HTTP", Handler: mcpserver.Handler(o.Pipeline)},
	})
	return append(plan, openapi.Route("hookcell", o.BasePath, plan))
}

func (o Options) ready(w http.ResponseWriter, r *http.Request) {
	problem := o.Pipeline.Declare(r.Context(), o.Ready(r.Context()), &api.Contract{Name: "ready"}, "")
	if problem == nil {
		rest.Health.Handler.ServeHTTP(w, r)
		return
	}
	unready := api.ErrUnavailable.With("%s", problem.Detail)
	unready.RequestID = problem.RequestID
	rest.WriteError(w, unready)
}
