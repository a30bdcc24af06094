// Package console projects the operations onto web pages. Every read and every
// action goes through the pipeline with the signed-in credential, so the
// console decides nothing: it only shows.
package console

import (
	"html/template"
	"net/http"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/rest"
	"github.com/hookcell/hookcell/host/internal/signin"
)

// surface names the console in the audit log.
const surface = "console"

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options says what the console shows, and where.
type Options struct {
	Pipeline *pipeline.Pipeline
	SignIns  *signin.Register
	// BasePath is the admin listener's.
	BasePath string
	// Kinds are those that a rule can have.
	Kinds []string
	// JournalOff explains why there are no deliveries.
	JournalOff bool
}

type console struct {
	Options
	// root is the path of the overview, and every other lies under it.
	root      string
	templates *template.Template
}

// Routes returns the console's part of the admin listener's plan. The routes
// are public to the plan, which knows only bearer tokens, and guard themselves.
func Routes(o Options) []rest.Route {
	c := &console{Options: o, root: o.BasePath + "/console"}
	c.templates = c.parseTemplates()
	handler := c.protect(c.mux())
	routes := []rest.Route{{Method: http.MethodPost, Path: "/console/{page...}", Public: true, Handler: handler}}
	paths := []string{"/", "/console", "/console/{page...}"}
	if o.BasePath != "" {
		paths = append(paths, "")
	}
	for _, path := range paths {
		routes = append(routes, rest.Route{Method: http.MethodGet, Path: path, Public: true, Handler: handler})
	}
	return routes
}

func (c *console) mux() *http.ServeMux {
	mux := http.NewServeMux()
	for path, serve := range map[string]func(*visit){
		"":                             overviewPage,
		"/deliveries":                  deliveriesPage,
		"/deliveries/{id}":             deliveryPage,
		"/deliveries/{id}/explanation": explanationPart,
		"/deliveries/{id}/outline":     outlinePart,
		"/deliveries/{id}/payload":     payloadFile,
		"/sources":                     sourcesPage,
		"/rules":                       rulesPage,
		"/upload":                      uploadPage,
		"/rules/{id}":                  rulePage,
		"/rules/{id}/{tab}":            rulePage,
		"/sessions":                    sessionsPage,
		"/sessions/{id}":               sessionPage,
		"/sessions/{id}/diff":          diffFile,
		"/tokens":                      tokensPage,
		"/audit":                       auditPage,
		"/assets/{edition}/{name}":     func(v *visit) { serveAsset(v.w, v.r, v.r.PathValue("name")) },
		"/{$}":                         goHome,
		"/":                            missingPage,
	} {
		mux.Handle("GET "+c.root+path, c.signedIn(serve))
	}
	mux.Handle("GET /", c.signedIn(goHome))
	mux.Handle("POST "+c.root+"/do/{operation}", c.signedIn(act))
	mux.Handle("POST "+c.root+"/sign-out", c.anyone(signOut))

	mux.Handle("GET "+c.root+"/sign-in", c.anyone(signInPage))
	mux.Handle("POST "+c.root+"/sign-in", c.anyone(signInByToken))
	for _, name := range signInAssets {
		mux.HandleFunc("GET "+c.root+"/assets/{edition}/"+name, func(w http.ResponseWriter, r *http.Request) { serveAsset(w, r, name) })
	}
	return mux
}

// protect keeps other origins from acting through the console, framing it or
// being loaded by it.
func (c *console) protect(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		if err := origins.Check(r); err != nil {
			rest.WriteError(w, api.ErrForbidden.With("%v", err).Suggest("Act from the console's own pages. A proxy must pass the Host header on."))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func goHome(v *visit) { v.redirect(v.root) }

func missingPage(v *visit) {
	v.fail(api.ErrNotFound.With("the console has no such page").Suggest("Check the address."))
}
