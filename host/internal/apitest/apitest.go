// Package apitest serves a real pipeline, with a few operations on notes, for
// the tests of its surfaces.
package apitest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/admin"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

// AdminToken is the first admin token of every [Server].
const AdminToken = "first-admin-token"

// Server is an admin listener on an empty database.
type Server struct {
	Options admin.Options
	// Admin calls it with [AdminToken].
	Admin *api.Client
}

// Start serves the notes until the test ends. The adjustments see the options first.
func Start(t testing.TB, adjustments ...func(*admin.Options)) *Server {
	p, err := pipeline.New(t.Context(), pipeline.Options{DB: storetest.Open(t), AdminToken: AdminToken, Logger: hclog.NewNullLogger()})
	require.NoError(t, err)
	p.Add(new(notebook).operations()...)
	options := admin.Options{Pipeline: p, Ready: func(context.Context) error { return nil }}
	for _, adjust := range adjustments {
		adjust(&options)
	}
	listener := httptest.NewServer(admin.Handler(options))
	t.Cleanup(listener.Close)
	t.Cleanup(p.Drain)
	return &Server{options, &api.Client{URL: listener.URL + options.BasePath, Token: AdminToken}}
}

// Issue returns a client of the same server with a new token.
func Issue(t testing.TB, admin *api.Client, name string, scopes ...api.Scope) *api.Client {
	issued, err := api.TokensCreate.Call(t.Context(), admin, api.TokenCreateInput{Name: name, Scopes: scopes})
	require.NoError(t, err)
	return &api.Client{URL: admin.URL, Token: issued.Secret}
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Request sends a request as written, with the client's token and with headers
// given as "Name: value".
func Request(t testing.TB, client *api.Client, method, target, body string, headers ...string) Reply {
	request, err := http.NewRequestWithContext(t.Context(), method, client.URL+target, strings.NewReader(body))
	require.NoError(t, err)
	if client.Token != "" {
		request.Header.Set("Authorization", "Bearer "+client.Token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return Reply{response.StatusCode, response.Header, string(content)}
}
