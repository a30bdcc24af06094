// Package agenttest lets tests drive real agent programs: a scripted model on
// loopback, presets that point at it, and a network with nothing else on it.
package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Script is what the model does with a conversation: the calls one by one, then
// the reply. A follow-up prompt gets the calls that have not been made yet.
type Script struct {
	Calls []Call
	Reply string
	// Status, if set, is an HTTP error that the model answers with instead.
	Status int
}

// Call is a use of one of the agent's own tools.
type Call struct {
	// Shell is a command for its shell tool. Without one, its editing tool
	// creates the file at the absolute Path with the line Content.
	Shell         string
	Path, Content string
}

// The model reports 100 input tokens for a conversation's first request, 200
// for the one after a call, and so on, and 20 output tokens for each.
const (
	inputTokens  = 100
	outputTokens = 20
)

// Model serves the streaming APIs of Anthropic, OpenAI and Google.
type Model struct {
	URL string

	script   func(request string) Script
	mu       sync.Mutex
	requests []string
}

// NewModel starts a model that always follows one script.
func NewModel(t testing.TB, script Script) *Model {
	return NewModelFunc(t, func(string) Script { return script })
}

// NewModelFunc starts a model that picks its script by the request, whose body
// holds the prompt and all tool results so far as JSON.
func NewModelFunc(t testing.TB, script func(request string) Script) *Model {
	m := &Model{script: script}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Requests returns the path and body of each request that offered tools. The
// others are side work, such as naming the conversation.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	index := slices.IndexFunc(dialects, func(d dialect) bool { return strings.HasSuffix(r.URL.Path, d.path) })
	if index < 0 || r.Method != http.MethodPost {
		// This status also makes Codex give up on WebSockets at once.
		w.WriteHeader(http.StatusUpgradeRequired)
		return
	}
	dialect := dialects[index]
	body, _ := io.ReadAll(r.Body)
	request := r.URL.Path + " " + string(body)

	next := step{reply: "Untitled"}
	if strings.Contains(request, dialect.shellTool) {
		m.mu.Lock()
		m.requests = append(m.requests, request)
		m.mu.Unlock()
		script, done := m.script(request), strings.Count(request, dialect.toolResult)
		if script.Status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(script.Status)
			fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","code":%d,"message":"the model refused"}}`, script.Status)
			return
		}
		next = step{id: fmt.Sprint("call_", done), reply: script.Reply, tokens: inputTokens * (done + 1)}
		if done < len(script.Calls) {
			next.tool, next.input = dialect.call(script.Calls[done])
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range dialect.events(next) {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
