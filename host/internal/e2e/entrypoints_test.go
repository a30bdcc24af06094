package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// publishAsk publishes the rule in testdata/ask under key, and returns the listener's URL.
func publishAsk(t *testing.T, h *hosttest.Host, key string, flags ...string) string {
	config := fmt.Sprintf(`{"workspacePath":%q,"agentPreset":"standard"}`, h.Workspace)
	h.CLI("rules", "add", key, hosttest.GoRule(t, "host/internal/e2e/testdata/ask"), "--kind", "entrypoint", "--config", config)
	assert.Contains(t, h.CLI(append([]string{"entrypoints", "publish", key, "--description", "Ask <b>anything</b>"}, flags...)...), "--scope invoke:"+key)
	return entrypointsURL(h)
}

func entrypointsURL(h *hosttest.Host) (base string) {
	h.Await("the listener for entrypoints", func() bool {
		base, _, _ = strings.Cut(hosttest.Call(h, api.EntrypointsList, api.PageInput{}).Items[0].URL, "/entrypoints/")
		return base != ""
	})
	return base
}

func invoker(t *testing.T, h *hosttest.Host, base, name, key string) *api.Client {
	return &api.Client{URL: base, Token: apitest.Issue(t, h.Client, name, api.InvokeScope(key)).Token}
}

// answerNext works on the next inbox session, whose result is its prompt.
func answerNext(h *hosttest.Host) {
	claim := hosttest.Call(h, api.SessionsClaimNext, api.SessionClaimNextInput{Wait: api.Duration(hosttest.Patience / 2)})
	hosttest.Call(h, api.SessionsComplete, api.SessionCompleteInput{
		ID: claim.Session.ID, Lease: claim.Lease, Result: claim.Session.Title + ": " + claim.Session.Prompt,
	})
}

// whileAnswering makes a request that waits for the session it causes.
func whileAnswering(t *testing.T, h *hosttest.Host, client *api.Client, target, body string, headers ...string) apitest.Reply {
	replies := make(chan apitest.Reply, 1)
	go func() {
		defer close(replies)
		replies <- apitest.Request(t, client, "POST", target, body, headers...)
	}()
	answerNext(h)
	return <-replies
}

func TestEntrypoints(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{Config: "entrypoints: {basePath: /agents, name: Desk, page: {preset: folio}}"})
	assert.NotContains(t, h.Log(), "serving entrypoints")
	base := publishAsk(t, h, "ask", "--input-schema", `{"type":["string","object"]}`)
	alpha, beta, anyone := invoker(t, h, base, "alpha", "ask"), invoker(t, h, base, "beta", "ask"), &api.Client{URL: base}
	var task api.Task

	t.Run("invoke waits for the result", func(t *testing.T) {
		const body, key = `{"input":{"n":9007199254740993}}`, "Idempotency-Key: ask:question-1:2026-07"
		first := whileAnswering(t, h, alpha, "/entrypoints/ask/invoke", body, key)
		require.NoError(t, json.Unmarshal([]byte(first.Body), &task))
		assert.Equal(t, `Question from alpha: {"n":9007199254740993}`, task.Output)
		again := apitest.Request(t, alpha, "POST", "/entrypoints/ask/invoke", body, key)
		assert.Equal(t, first.Body+"true", again.Body+again.Header.Get("Idempotency-Replayed"))
		require.Len(t, h.Sessions(), 1)
		assert.Equal(t, api.KindEntrypoint, hosttest.Call(h, api.DeliveriesGet, api.DeliveryRef{ID: task.ID}).Kind)
	})

	t.Run("a task is its owner's alone", func(t *testing.T) {
		for _, route := range []string{"GET /tasks/%s", "GET /tasks/%s/events", "POST /tasks/%s/cancel"} {
			method, target, _ := strings.Cut(fmt.Sprintf(route, task.ID), " ")
			assert.Contains(t, apitest.Request(t, beta, method, target, "").Body, "not_found", route)
		}
		assert.JSONEq(t, `{"items":[],"next":"","total":0}`, apitest.Request(t, beta, "GET", "/tasks", "").Body)
		assert.Contains(t, apitest.Request(t, alpha, "GET", "/tasks?status=succeeded", "").Body, task.ID)
		assert.Equal(t, 409, apitest.Request(t, alpha, "POST", "/tasks/"+task.ID+"/cancel", "").Status)
	})

	t.Run("stream", func(t *testing.T) {
		events := whileAnswering(t, h, alpha, "/entrypoints/ask/stream", `{"input":"hello"}`).Body
		assert.Regexp(t, `(?s)"run-start".*"status":"running".*"run-end".*Question from alpha: \\"hello\\".*event: end`, events)
		resumed := apitest.Request(t, alpha, "GET", "/tasks/"+task.ID+"/events", "", "Last-Event-ID: 99").Body
		assert.Regexp(t, `^(: waiting\n\n)?data: {"kind":"run-end"`, resumed)
	})

	t.Run("failures tell nothing of the host", func(t *testing.T) {
		other := invoker(t, h, base, "other", "other")
		for _, c := range []struct {
			client          *api.Client
			key, body, want string
		}{
			{alpha, "ask", `{"input":"decline"}`, `"status":"declined"`},
			{alpha, "ask", `{"input":"fail"}`, "rule_failed"},
			{alpha, "ask", `{"input":"overreach"}`, "rule_failed"},
			{alpha, "ask", `{"input":7}`, "invalid_input"},
			{alpha, "ask", `{"input":{"n":1e400}}`, "not lossless"},
			{alpha, "ask", `{}`, "input is required"},
			{other, "ask", `{"input":"a"}`, "forbidden"},
			{other, "other", `{"input":"a","key":"ask"}`, "not_found"},
		} {
			reply := apitest.Request(t, c.client, "POST", "/entrypoints/"+c.key+"/invoke", c.body).Body
			assert.Contains(t, reply, c.want, c.body)
			assert.NotRegexp(t, "swordfish|grant", reply)
		}
		assert.NotContains(t, apitest.Request(t, other, "GET", "/entrypoints", "").Body, "ask")
		assert.Equal(t, 404, apitest.Request(t, &api.Client{URL: base, Token: hosttest.Token}, "GET", "/v1/sessions", "").Status)
	})

	t.Run("A2A keeps numbers, and a message makes one task", func(t *testing.T) {
		const send = `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m1","role":"ROLE_USER","parts":[{"data":{"n":9007199254740993}}]}}}`
		first := whileAnswering(t, h, beta, "/a2a", send, "A2A-Version: 1.0").Body
		assert.Contains(t, first, `Question from beta: {\"n\":9007199254740993}`)
		assert.Equal(t, first, apitest.Request(t, beta, "POST", "/a2a", send, "A2A-Version: 1.0").Body)
	})

	t.Run("the public documents hold only what is public", func(t *testing.T) {
		var card a2a.AgentCard
		require.NoError(t, json.Unmarshal([]byte(apitest.Request(t, anyone, "GET", "/.well-known/agent-card.json", "").Body), &card))
		assert.Equal(t, base+"/a2a", card.SupportedInterfaces[0].URL)
		for _, target := range []string{"", "/", "/.well-known/agent.json", "/.well-known/oasf-record.json"} {
			reply := apitest.Request(t, anyone, "GET", target, "")
			assert.Regexp(t, `(?s)Desk.*anything`, reply.Body, target)
			assert.NotContains(t, reply.Body, h.Dir, target)
		}
	})

	t.Run("a retry after a restart finds its session", func(t *testing.T) {
		alpha.IdempotencyKey = "ask:question-2:2026-07"
		call := api.InvokeInput{Key: "ask", Input: []byte(`"again"`)}
		var made, found api.Task
		err := api.EntrypointsInvoke.Call(t.Context(), alpha, call, func(task api.Task) error { made = task; h.Stop(); return nil })
		assert.ErrorIs(t, err, api.ErrUnavailable)
		h.Restart()
		alpha.URL = entrypointsURL(h)
		answerNext(h)
		require.NoError(t, api.EntrypointsInvoke.Call(t.Context(), alpha, call, func(task api.Task) error { found = task; return nil }))
		assert.Equal(t, made.ID+" succeeded", fmt.Sprint(found.ID, " ", found.Status))
	})

	t.Run("the listener closes with the last entrypoint", func(t *testing.T) {
		h.CLI("rules", "disable", "ask")
		assert.Contains(t, apitest.Request(t, alpha, "POST", "/entrypoints/ask/invoke", `{"input":"a"}`).Body, "switched off")
		h.CLI("rules", "update", "ask", "--kind", "github")
		assert.Contains(t, h.CLIError("entrypoints", "publish", "ask", "--description", "x"), "not of the kind entrypoint")
		h.CLI("entrypoints", "remove", "ask", "--yes")
		h.Await("the listener to close", func() bool {
			socket, err := net.Dial("tcp", strings.TrimSuffix(strings.TrimPrefix(alpha.URL, "http://"), "/agents"))
			return err != nil || socket.Close() != nil
		})
	})
}
