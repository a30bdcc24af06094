package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

// envelopeBytes is room for the JSON-RPC message around an input.
const envelopeBytes = 64 << 10

type requestKey struct{}

// Handler serves streamable HTTP. It keeps no sessions, so any node can take
// any request, and each request is checked by its own token.
func Handler(p *pipeline.Pipeline) http.Handler {
	contracts := p.Contracts(false)
	server := sync.OnceValue(func() *mcp.Server {
		return newServer(contracts, func(ctx context.Context, r request) (json.RawMessage, error) {
			return executeLocally(p, ctx.Value(requestKey{}).(*http.Request), r)
		})
	})
	streamable := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() }, &mcp.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: maxMessage(contracts),
		// A rebound page has no token, and a proxy on this host forwards its own Host.
		DisableLocalhostProtection: true,
	})
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		streamable.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r)))
	}))
}

// executeLocally runs r for as long as the HTTP request that carried it lasts.
func executeLocally(p *pipeline.Pipeline, carrier *http.Request, r request) (json.RawMessage, error) {
	call := pipeline.Call{
		Operation: r.op.Name, Credential: access.FromHeader(carrier.Header), Surface: "mcp", IdempotencyKey: r.idempotencyKey,
		Body: func(int64) ([]byte, error) { return r.input, nil },
	}
	if r.emit != nil {
		call.Emit = func(value pipeline.Output) error { return r.emit(value.JSON) }
	}
	output, problem := p.Execute(carrier.Context(), call)
	if problem != nil {
		return nil, problem
	}
	return output.JSON, nil
}

// ServeStdio serves one MCP client on in and out until in closes, and passes
// its calls on to a running server.
func ServeStdio(ctx context.Context, client api.Client, contracts []*api.Contract, in io.Reader, out io.Writer) error {
	server := newServer(contracts, func(ctx context.Context, r request) (json.RawMessage, error) {
		keyed := client
		keyed.IdempotencyKey = r.idempotencyKey
		return keyed.Do(ctx, r.op, r.input, r.emit)
	})
	return server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keepOpen{out}, MaxLineLength: int(maxMessage(contracts))})
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

func maxMessage(contracts []*api.Contract) (limit int64) {
	for _, op := range contracts {
		if op.Agent {
			limit = max(limit, op.MaxInputBytes+envelopeBytes)
		}
	}
	return limit
}
