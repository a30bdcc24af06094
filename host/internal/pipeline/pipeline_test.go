package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

type deal struct {
	ID       string `json:"id"`
	Contract []byte `json:"contract,omitempty"`
	Password string `json:"password,omitempty" audit:"-"`
}

type closed struct {
	Run   int64  `json:"run"`
	Stage string `json:"stage" enum:"won"`
}

var (
	errClosed = &api.Error{Code: "deal_closed", Status: http.StatusConflict, Title: "Closed."}
	closeDeal = api.NewOperation[deal, closed](api.Contract{Name: "deals.close", Scope: api.ScopeRulesWrite, Errors: []*api.Error{errClosed}, MaxInputBytes: 200})
	watchDeal = api.NewStream[deal, closed](api.Contract{Name: "deals.watch", ReadOnly: true})
	asAdmin   = access.FromSecret("admin-secret")
)

// fixture is a pipeline whose closeDeal does what during says.
type fixture struct {
	*Pipeline
	t               *testing.T
	db              *store.DB
	log             bytes.Buffer
	during          func(context.Context) error
	stage           string
	refusal         error
	runs, finalised atomic.Int64
}

func newFixture(t *testing.T) *fixture { return openFixture(t, storetest.Open(t)) }

func openFixture(t *testing.T, db *store.DB) *fixture {
	f := &fixture{t: t, db: db, stage: "won", during: func(context.Context) error { return nil }}
	var err error
	f.Pipeline, err = New(t.Context(), Options{DB: db, AdminToken: "admin-secret", AuditRetention: time.Hour, Logger: hclog.New(&hclog.LoggerOptions{Output: &f.log})})
	require.NoError(t, err)
	closing := operation.Implement(closeDeal, func(ctx context.Context, _ deal) (closed, error) {
		return closed{f.runs.Add(1), f.stage}, f.during(ctx)
	})
	closing.Admit = func(context.Context) (func(error), error) { return func(error) { f.finalised.Add(1) }, f.refusal }
	f.Add(closing, operation.ImplementStream(watchDeal, func(ctx context.Context, _ deal, emit func(closed) error) error {
		if err := emit(closed{Stage: "won"}); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	}))
	return f
}

func call(op *api.Contract, as access.Credential, body, key string) Call {
	return Call{Operation: op.Name, Credential: as, Surface: "test", IdempotencyKey: key, Body: func(int64) ([]byte, error) { return []byte(body), nil }}
}

// code runs closeDeal and returns its error's code, or "ok".
func (f *fixture) code(as access.Credential, body, key string) string {
	if _, problem := f.Execute(f.t.Context(), call(closeDeal.Contract, as, body, key)); problem != nil {
		return problem.Code
	}
	return "ok"
}

func (f *fixture) issue(body string) access.Credential {
	output, problem := f.Execute(f.t.Context(), call(api.TokensCreate.Contract, asAdmin, body, ""))
	require.Nil(f.t, problem)
	return access.FromSecret(output.Value.(api.IssuedToken).Secret)
}

func (f *fixture) entries(in api.AuditListInput) api.Page[api.AuditEntry] {
	page, err := f.audit.List(f.t.Context(), in)
	require.NoError(f.t, err)
	return page
}

func TestGatesComeInOrder(t *testing.T) {
	f := newFixture(t)
	reader := f.issue(`{"name":"reader","scopes":["rules:read"]}`)
	f.refusal = api.ErrUnavailable
	assert.Equal(t, "unauthenticated", f.code(access.FromSecret("guess"), `junk`, "short"))
	assert.Equal(t, "forbidden", f.code(reader, `junk`, "short"))
	assert.Equal(t, "too_large", f.code(asAdmin, strings.Repeat("junk", 51), "short"))
	assert.Equal(t, "invalid_input", f.code(asAdmin, `junk`, key))
	assert.Equal(t, "invalid_input", f.code(asAdmin, `{"id":"a"}`, "short"))
	assert.Equal(t, "unavailable", f.code(asAdmin, `{"id":"a"}`, key))
	assert.Zero(t, f.runs.Load())
	assert.Zero(t, f.finalised.Load())
	f.refusal = nil
	assert.Equal(t, "ok", f.code(asAdmin, `{"id":"a"}`, key), "a refused call gives its key back")
}

func TestOnlyDeclaredErrorsReachTheCaller(t *testing.T) {
	f := newFixture(t)
	f.during = func(context.Context) error { return fmt.Errorf("swordfish: %w", errClosed.With("since May")) }
	_, problem := f.Execute(t.Context(), call(closeDeal.Contract, asAdmin, `{"id":"a"}`, ""))
	assert.Equal(t, "deal_closed since May", problem.Code+" "+problem.Detail)

	for name, during := range map[string]func(context.Context) error{
		"plain":      func(context.Context) error { return errors.New("swordfish") },
		"undeclared": func(context.Context) error { return api.ErrRuleFailed.With("swordfish") },
		"panic":      func(context.Context) error { panic("swordfish") },
		"bad output": func(context.Context) error { return nil },
	} {
		f.during, f.stage = during, "swordfish"
		_, problem := f.Execute(t.Context(), call(closeDeal.Contract, asAdmin, `{"id":"a"}`, ""))
		require.ErrorIs(t, problem, api.ErrInternal, name)
		assert.NotContains(t, fmt.Sprint(*problem), "swordfish", name)
		assert.Contains(t, f.log.String(), problem.RequestID, name)
	}
	assert.Equal(t, f.runs.Load(), f.finalised.Load(), "each admitted call is finalised once")
}

func TestAuditLog(t *testing.T) {
	f := newFixture(t)
	reader := f.issue(`{"name":"reader","scopes":["rules:read"]}`)
	f.code(asAdmin, `{"id":"a","contract":"aGk=","password":"swordfish"}`, key)
	f.code(asAdmin, `{"id":"a","contract":"aGk=","password":"swordfish"}`, key)
	f.code(asAdmin, `{"id":""}`, "")
	f.code(reader, `{"id":"b"}`, "")
	f.during = func(ctx context.Context) error { operation.Current(ctx).Unchanged = true; return nil }
	f.code(asAdmin, `{"id":"c"}`, "")

	first := f.entries(api.AuditListInput{Limit: 2})
	second := f.entries(api.AuditListInput{Cursor: first.Next})
	var lines []string
	for _, e := range append(first.Items, second.Items...) {
		lines = append(lines, fmt.Sprint(e.Actor, " ", e.Operation, " ", e.Outcome, " ", string(e.Input)))
	}
	assert.Equal(t, []string{
		`reader deals.close forbidden `,
		`admin deals.close ok {"contract":"2 bytes, sha256:8f434346648f6b96df89dda901c5176b10a6d83961dd3c1ac88b59b2dc327aa4","id":"a"}`,
		`admin tokens.create ok {"name":"reader","scopes":["rules:read"]}`,
	}, lines)
	assert.Len(t, f.entries(api.AuditListInput{Actor: "admin", Target: "a"}).Items, 1)

	require.NoError(t, f.tidy(t.Context()))
	assert.Len(t, f.entries(api.AuditListInput{}).Items, 3)
	require.NoError(t, f.audit.Prune(t.Context(), time.Now().Add(time.Second)))
	assert.Empty(t, f.entries(api.AuditListInput{}).Items)
}

func TestStreamsEndWithTheirTokenOrTheServer(t *testing.T) {
	f := newFixture(t)
	watch := func(as access.Credential, meanwhile func()) string {
		watching := call(watchDeal.Contract, as, `{"id":"a"}`, "")
		watching.Emit = func(Output) error { meanwhile(); return nil }
		_, problem := f.Execute(t.Context(), watching)
		return problem.Detail
	}
	assert.Equal(t, `token "a" is revoked`, watch(f.issue(`{"name":"a","scopes":["rules:read"]}`), func() {
		_, problem := f.Execute(t.Context(), call(api.TokensRevoke.Contract, asAdmin, `{"id":"a"}`, ""))
		require.Nil(t, problem)
	}))
	assert.Equal(t, `token "b" is expired`, watch(f.issue(`{"name":"b","scopes":["rules:read"],"expiresIn":"300ms"}`), func() {}))
	assert.Equal(t, "the server is shutting down", watch(asAdmin, f.Drain))
}
