// Package directory tells the world what is published: the A2A agent card, the
// OASF record and the service page. The record and the page are made from the
// card alone, so they can hold nothing that is not already public.
package directory

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/rest"
)

// The paths that the documents point to.
const (
	A2APath  = "/a2a"
	cardPath = "/.well-known/agent-card.json"
	oasfPath = "/.well-known/oasf-record.json"
)

// Offers returns what is published, and when the latest of it was.
type Offers func(context.Context) ([]api.Offer, time.Time, error)

// Routes returns the public routes of the listener for entrypoints.
func Routes(p *pipeline.Pipeline, c Config, basePath string, published Offers) []rest.Route {
	route := func(path, summary string, serve func(http.ResponseWriter, *a2a.AgentCard, time.Time)) rest.Route {
		return rest.Route{Method: http.MethodGet, Path: path, Public: true, Summary: summary, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			offers, latest, err := published(r.Context())
			if err != nil {
				rest.WriteError(w, p.Declare(r.Context(), err, nil, ""))
				return
			}
			serve(w, newCard(c.Identity, cmp.Or(c.PublicURL, origin(r)+basePath), offers), latest)
		})}
	}
	card := func(w http.ResponseWriter, card *a2a.AgentCard, _ time.Time) { rest.WriteJSON(w, http.StatusOK, card) }
	routes := []rest.Route{
		route(cardPath, "Describe the service as an A2A agent card", card),
		route("/.well-known/agent.json", "", card),
		route(oasfPath, "Describe the service as an OASF record", func(w http.ResponseWriter, card *a2a.AgentCard, latest time.Time) {
			rest.WriteJSON(w, http.StatusOK, newRecord(card, latest))
		}),
	}
	if c.Page.Enabled {
		page := func(w http.ResponseWriter, card *a2a.AgentCard, _ time.Time) { writePage(w, c.Page, card) }
		routes = append(routes, route("/", "", page))
		if basePath != "" {
			routes = append(routes, route("", "", page))
		}
	}
	return routes
}

// origin is how the client reached the listener. A forged header misleads
// only its sender, since the answer may not be cached.
func origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
