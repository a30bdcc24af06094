package rest

import (
	"fmt"
	"net"
	"net/http"
	"regexp"

	"github.com/hookcell/hookcell/host/api"
)

// Listener configures where a route plan is served.
type Listener struct {
	Listen string `koanf:"listen"`
	// BasePath is put before every route.
	BasePath string `koanf:"basePath"`
}

var basePath = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`)

// Check names the key under section that is wrong.
func (l Listener) Check(section string) error {
	if _, _, err := net.SplitHostPort(l.Listen); err != nil {
		return fmt.Errorf("%s.listen must be host:port, got %q", section, l.Listen)
	}
	if !basePath.MatchString(l.BasePath) {
		return fmt.Errorf("%s.basePath must be like /hookcell, with no slash at the end, got %q", section, l.BasePath)
	}
	return nil
}

// Health is the route that shows that a listener answers.
var Health = Route{
	Method: http.MethodGet, Path: "/health", Public: true, Summary: "Answer 200 while the process runs",
	Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		WriteJSON(w, http.StatusOK, map[string]any{"ok": true, "version": api.Version()})
	}),
}
