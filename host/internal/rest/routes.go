// Package rest projects operations onto HTTP. A route plan is the one
// definition of what a listener serves and who may call it.
package rest

import (
	"net/http"
	"strings"

	"github.com/julienschmidt/httprouter"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

// Route is one entry of a route plan.
type Route struct {
	Method string
	// Path writes a parameter as {name}, and the rest of the path as {name...}.
	// The handler reads them with PathValue.
	Path string
	// Public routes need no token. The others need Scope, if it is not empty.
	Public bool
	Scope  api.Scope
	// Summary, if set, puts a route that is not an operation in the OpenAPI document.
	Summary string
	// Contract is set if the route is an operation, which the pipeline guards.
	Contract *api.Contract
	// Handler finds a checked caller with [operation.Caller].
	Handler http.Handler
}

// Operations returns a route for each contract.
func Operations(p *pipeline.Pipeline, surface string, contracts []*api.Contract) []Route {
	routes := make([]Route, len(contracts))
	for i, c := range contracts {
		routes[i] = Route{Method: c.Method, Path: c.Path, Scope: c.Scope, Contract: c, Handler: endpoint{p, c, surface}}
	}
	return routes
}

var errMethod = &api.Error{Code: "method_not_allowed", Status: http.StatusMethodNotAllowed, Title: "The path does not take this method."}

// Serve returns the handler of a route plan under basePath, which is empty or
// like "/hookcell".
func Serve(p *pipeline.Pipeline, basePath string, plan []Route) http.Handler {
	router := &httprouter.Router{HandleMethodNotAllowed: true}
	router.NotFound = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, api.ErrNotFound.With("nothing is served at %.200q", r.URL.Path).Suggest("Check the URL, its base path and the id in it."))
	})
	router.MethodNotAllowed = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { WriteError(w, errMethod) })
	for _, route := range plan {
		handler := route.Handler
		if !route.Public && route.Contract == nil {
			handler = guard(p, route)
		}
		router.Handle(route.Method, basePath+routerPath(route.Path), func(w http.ResponseWriter, r *http.Request, params httprouter.Params) {
			for _, param := range params {
				r.SetPathValue(param.Key, param.Value)
			}
			handler.ServeHTTP(w, r)
		})
	}
	return impatiently(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		router.ServeHTTP(w, r)
	}))
}

func routerPath(path string) string {
	if prefix, rest, found := strings.Cut(path, "{"); found && strings.HasSuffix(rest, "...}") && !strings.Contains(rest, "{") {
		return prefix + "*" + strings.TrimSuffix(rest, "...}")
	}
	return strings.NewReplacer("{", ":", "}", "").Replace(path)
}

func guard(p *pipeline.Pipeline, route Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, problem := p.Authorize(r.Context(), access.FromHeader(r.Header), route.Scope)
		if problem != nil {
			WriteError(w, problem)
			return
		}
		route.Handler.ServeHTTP(w, r.WithContext(operation.WithCaller(r.Context(), caller)))
	})
}
