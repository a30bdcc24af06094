package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/mcpserver"
)

// parityStep is one call as each surface spells it. It gives want, or the error of that code.
type parityStep struct {
	op                   *api.Contract
	input, command, want string
}

const exactData = `{"id":9007199254740993,"zero":-0}`

var paritySteps = []parityStep{
	{apitest.NotesList.Contract, `{}`, `notes list`, `{"items":[],"next":""}`},
	{apitest.NotesAdd.Contract, `{"id":"a","text":"one","tags":["red","green"],"data":` + exactData + `,"pinned":true,"place":{"keep":"48h"}}`,
		`notes add a --text one --tag red --tag green --data ` + exactData + ` --pinned --keep 48h`,
		`{"id":"a","text":"one","tags":["red","green"],"data":` + exactData + `,"pinned":true,"place":{"keep":"2d"},"author":"writer"}`},
	{apitest.NotesAdd.Contract, `{"id":"b","text":"two","pinned":false}`, `notes add b --text two --pinned=false`, `{"id":"b","text":"two","pinned":false,"author":"writer"}`},
	{apitest.NotesList.Contract, `{"limit":1,"cursor":"a"}`, `notes list --limit 1 --cursor a`, `{"items":[{"id":"b","text":"two","pinned":false,"author":"writer"}],"next":""}`},
	{apitest.NotesCount.Contract, `{"to":3}`, `notes count --to 3`, `{"done":3,"total":3}`},
	{apitest.NotesRemove.Contract, `{"id":"b"}`, `notes remove b --yes`, `{}`},
	{apitest.NotesRemove.Contract, `{"id":"a"}`, `notes remove a --yes`, "note_pinned"},
	{apitest.NotesGet.Contract, `{"id":"b"}`, `notes get b`, "not_found"},
	{apitest.NotesGet.Contract, `{}`, `notes get`, "invalid_input"},
	{apitest.NotesList.Contract, `{"limit":501}`, `notes list --limit 501`, "invalid_input"},
	{apitest.NotesList.Contract, `{"colour":"red"}`, `notes list --colour red`, "invalid_input"},
	{apitest.NotesAdd.Contract, `{"id":"c","text":"x","tags":["blue"]}`, `notes add c --text x --tag blue`, "invalid_input"},
	{api.AuditList.Contract, `{}`, `audit list`, "forbidden"},
	{apitest.NotesBreak.Contract, `{}`, `notes break`, "internal"},
}

func TestSurfacesAgree(t *testing.T) {
	viaMCP := func(connect func(*notesCLI) *mcp.ClientSession) func(*notesCLI) func(parityStep) string {
		return func(c *notesCLI) func(parityStep) string {
			session := connect(c)
			return func(step parityStep) string {
				if step.op.Destructive {
					step.input = `{"confirm":true,` + step.input[1:]
				}
				return callTool(c.t, session, &mcp.CallToolParams{Name: mcpserver.ToolName(step.op), Arguments: json.RawMessage(step.input)})
			}
		}
	}
	for name, surface := range map[string]func(*notesCLI) func(parityStep) string{
		"REST": func(c *notesCLI) func(parityStep) string {
			return func(step parityStep) string {
				output, err := c.client.Do(c.t.Context(), step.op, json.RawMessage(step.input), nil)
				if problem, failed := errors.AsType[*api.Error](err); failed {
					return problem.Code
				}
				return string(output)
			}
		},
		"CLI": func(c *notesCLI) func(parityStep) string {
			return func(step parityStep) string {
				got := c.run(append(strings.Fields(step.command), "--json")...)
				if got.code != 0 {
					return problemCode(c.t, got.stderr)
				}
				return strings.TrimSpace(got.stdout)
			}
		},
		"MCP over HTTP":  viaMCP(func(c *notesCLI) *mcp.ClientSession { return c.mcpOverHTTP(nil) }),
		"MCP over stdio": viaMCP((*notesCLI).mcpOverStdio),
	} {
		t.Run(name, func(t *testing.T) {
			call := surface(startNotes(t, api.ScopeRulesRead, api.ScopeRulesWrite))
			for _, step := range paritySteps {
				assert.Equal(t, step.want, call(step), step.command)
			}
		})
	}
}

func TestMCPListsWhatTheTokenAllows(t *testing.T) {
	c := startNotes(t, api.ScopeRulesRead, api.ScopeTokensManage)
	for _, session := range []*mcp.ClientSession{c.mcpOverHTTP(nil), c.mcpOverStdio()} {
		list, err := session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		var names []string
		for _, tool := range list.Tools {
			names = append(names, tool.Name)
		}
		assert.Equal(t, []string{"notes_break", "notes_count", "notes_get", "notes_list", "whoami"}, names)
	}
}

func TestMCPConfirmsRepeatsAndReportsProgress(t *testing.T) {
	c := startNotes(t, api.ScopeRulesRead, api.ScopeRulesWrite)
	progress := make(chan float64, 3)
	session := c.mcpOverHTTP(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
		progress <- r.Params.Progress / r.Params.Total
	}})
	add := &mcp.CallToolParams{Name: "notes_add", Arguments: map[string]any{"id": "a", "text": "one", "idempotencyKey": "add:note-a:2026-07-01"}}
	assert.Equal(t, callTool(t, session, add), callTool(t, session, add))
	assert.Equal(t, "confirmation_required", callTool(t, session, &mcp.CallToolParams{Name: "notes_remove", Arguments: map[string]any{"id": "a"}}))
	assert.Equal(t, "a\n:4\n", c.run("__complete", "notes", "get", "").stdout, "there is still exactly one note")

	callTool(t, session, &mcp.CallToolParams{Name: "notes_count", Arguments: map[string]any{"to": 2}, Meta: mcp.Meta{"progressToken": "p"}})
	assert.Equal(t, []float64{0.5, 1}, []float64{<-progress, <-progress})
}

// callTool returns the tool's output, or its error's code.
func callTool(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams) string {
	result, err := session.CallTool(t.Context(), params)
	require.NoError(t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return problemCode(t, text)
	}
	return text
}

func problemCode(t *testing.T, encoded string) string {
	var problem api.Error
	require.NoError(t, json.Unmarshal([]byte(encoded), &problem), encoded)
	assert.NotEmpty(t, problem.Suggestion)
	assert.NotContains(t, encoded, "swordfish")
	return problem.Code
}

type bearerTransport string

func (token bearerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (c *notesCLI) connectMCP(transport mcp.Transport, options *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(c.t.Context(), transport, nil)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { session.Close() })
	return session
}

func (c *notesCLI) mcpOverHTTP(options *mcp.ClientOptions) *mcp.ClientSession {
	return c.connectMCP(&mcp.StreamableClientTransport{Endpoint: c.client.URL + "/mcp", HTTPClient: &http.Client{Transport: bearerTransport(c.client.Token)}}, options)
}

func (c *notesCLI) mcpOverStdio() *mcp.ClientSession {
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	exit := make(chan int)
	go func() {
		exit <- (&app{stdin: stdin, stdout: stdout, stderr: io.Discard, contracts: c.contracts}).run(context.Background(), []string{"mcp"})
	}()
	c.t.Cleanup(func() { assert.Zero(c.t, <-exit) })
	return c.connectMCP(&mcp.IOTransport{Reader: replies, Writer: requests}, nil)
}
