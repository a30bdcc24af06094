package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/admin"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/operation"
)

func TestREST(t *testing.T) {
	client := apitest.Start(t, func(o *admin.Options) { o.BasePath = "/hook/cell" }).Admin
	const key = "Idempotency-Key: add:note-a:2026-07-01"
	for _, c := range []struct {
		method, target, body, header string
		status                       int
		want                         string
	}{
		{"GET", "/v1/notes", "", "", 200, `{"items":[],"next":""}`},
		{"POST", "/v1/notes", `{"id":"a b","text":"<one>"}`, key, 201, `{"id":"a b","text":"<one>","author":"admin"}`},
		{"POST", "/v1/notes", `{"id":"c","text":"two"}`, key, 409, `"type":"urn:hookcell:error:idempotency_key_reused"`},
		{"POST", "/v1/notes", `{"id":"c","text":"two"}`, "", 201, `"id":"c"`},
		{"GET", "/v1/notes/a%20b", "", "", 200, `"text":"<one>"`},
		{"GET", "/v1/notes?limit=1", "", "", 200, `"next":"a b"`},
		{"GET", "/v1/notes?limit=1&cursor=a+b", "", "", 200, `"id":"c","text":"two","author":"admin"}],"next":""`},
		{"GET", "/v1/notes?limit=%zz", "", "", 400, "the query string is malformed"},
		{"GET", "/v1/notes/%00", "", "", 400, "id must not hold a NUL"},
		{"GET", "/v1/notes/", "", "", 404, "not_found"},
		{"PATCH", "/v1/notes", "", "", 405, "method_not_allowed"},
		{"DELETE", "/v1/notes/c", "", "", 200, "{}"},
		{"POST", "/v1/count", `{"to":3}`, "", 200, `{"done":3,"total":3}`},
		{"POST", "/v1/count", `{"to":2}`, "Accept: text/event-stream", 200, "data: {\"done\":2,\"total\":2}\n\nevent: end\ndata: {}\n\n"},
		{"GET", "/v1/ticks?after=1", "", "Last-Event-ID: 2", 200, "id: 3\ndata: {\"n\":3}\n\nevent: end\n"},
		{"GET", "/v1/ticks?follow=maybe", "", "", 400, "follow must be true or false"},
		{"GET", "/openapi.json", "", "", 200, `"servers":[{"url":"/hook/cell"}]`},
		{"POST", "/mcp", "{}", "Origin: https://elsewhere.example", 403, ""},
	} {
		reply := apitest.Request(t, client, c.method, c.target, c.body, strings.FieldsFunc(c.header, func(r rune) bool { return r == '\n' })...)
		assert.Equal(t, c.status, reply.Status, "%s %s", c.method, c.target)
		assert.Contains(t, reply.Body, c.want, "%s %s", c.method, c.target)
	}

	replay := apitest.Request(t, client, "POST", "/v1/notes", `{"id":"a b","text":"<one>"}`, key)
	assert.Equal(t, "201 true", fmt.Sprint(replay.Status, " ", replay.Header.Get("Idempotency-Replayed")))
	broken := apitest.Request(t, client, "PUT", "/v1/notes/break", "")
	assert.Equal(t, "application/problem+json", broken.Header.Get("Content-Type"))
	assert.Contains(t, broken.Body, `"requestId":"`+broken.Header.Get("X-Request-Id")+`"`)
	assert.NotContains(t, broken.Body, "swordfish")
}

func TestLargeUploadIsRefusedWithItsReason(t *testing.T) {
	client := apitest.Start(t).Admin
	note := apitest.NoteInput{ID: "a", Text: "big", Attachment: make([]byte, 8<<20)}
	_, err := apitest.NotesAdd.Call(t.Context(), client, note)
	assert.ErrorIs(t, err, api.ErrTooLarge)
	_, err = apitest.NotesAdd.Call(t.Context(), &api.Client{URL: client.URL, Token: "wrong"}, note)
	assert.ErrorIs(t, err, api.ErrUnauthenticated)
}

func TestReadinessHidesItsCause(t *testing.T) {
	var cause atomic.Pointer[error]
	server := apitest.Start(t, func(o *admin.Options) { o.Ready = func(context.Context) error { return *cause.Load() } })
	ready := func(err error) apitest.Reply {
		cause.Store(&err)
		return apitest.Request(t, &api.Client{URL: server.Admin.URL}, "GET", "/ready", "")
	}
	assert.Equal(t, 200, ready(nil).Status)
	assert.Contains(t, ready(api.ErrUnavailable.With("draining")).Body, "draining")
	hidden := ready(errors.New("dial db.internal"))
	assert.Equal(t, 503, hidden.Status)
	assert.NotContains(t, hidden.Body, "db.internal")
}

func TestClientResumesAFeed(t *testing.T) {
	flaky := api.NewStream[apitest.TicksInput, apitest.Tick](api.Contract{Name: "flaky", Method: http.MethodGet})
	server := apitest.Start(t, func(o *admin.Options) {
		o.Pipeline.Add(operation.ImplementStream(flaky, func(_ context.Context, in apitest.TicksInput, emit func(apitest.Tick) error) error {
			if in.After == "1" {
				return errors.Join(emit(apitest.Tick{N: 2}), api.ErrConflict)
			}
			return errors.Join(emit(apitest.Tick{N: 1}), api.ErrUnavailable)
		}))
	})
	var seen []int
	err := flaky.Call(t.Context(), server.Admin, apitest.TicksInput{}, func(tick apitest.Tick) error { seen = append(seen, tick.N); return nil })
	assert.ErrorIs(t, err, api.ErrConflict)
	assert.Equal(t, []int{1, 2}, seen)
}

func TestStalledReaderHoldsUpOnlyItself(t *testing.T) {
	type chunk struct {
		Data json.RawMessage `json:"data"`
	}
	flood := api.NewStream[api.None, chunk](api.Contract{Name: "flood", Path: "/stream"})
	var sent atomic.Int64
	ended := make(chan struct{})
	server := apitest.Start(t, func(o *admin.Options) {
		o.Pipeline.Add(operation.ImplementStream(flood, func(_ context.Context, _ api.None, emit func(chunk) error) (err error) {
			defer close(ended)
			data := chunk{[]byte(strings.Repeat("1", 1<<20))}
			for err == nil && sent.Add(1) < 200 {
				err = emit(data)
			}
			return err
		}))
	})
	stalled, err := net.Dial("tcp", strings.TrimPrefix(server.Admin.URL, "http://"))
	require.NoError(t, err)
	fmt.Fprintf(stalled, "POST /stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", apitest.AdminToken)
	var before int64
	require.Eventually(t, func() bool { last := before; before = sent.Load(); return last > 0 && last == before }, time.Minute, 100*time.Millisecond)

	assert.Contains(t, apitest.Request(t, server.Admin, "GET", "/v1/ticks", "").Body, "event: end")
	apitest.Issue(t, server.Admin, "meanwhile", api.ScopeRulesRead)
	assert.Less(t, sent.Load(), int64(100), "the handler waits, and nothing piles up")
	stalled.Close()
	<-ended
}

func BenchmarkCall(b *testing.B) {
	client := apitest.Issue(b, apitest.Start(b).Admin, "reader", api.ScopeRulesRead)
	for b.Loop() {
		_, err := apitest.NotesList.Call(b.Context(), client, api.PageInput{Limit: 10})
		require.NoError(b, err)
	}
}
