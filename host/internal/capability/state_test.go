package capability

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

// rule uses capabilities as a running rule would.
type rule struct {
	t            *testing.T
	capabilities sandbox.Capabilities
}

func (r rule) try(name, request string, args ...any) (string, error) {
	payload, _ := document.Parse([]byte(`{"number":7}`))
	d := document.New(abi.Delivery{Source: "primary"}, payload)
	result, err := r.capabilities(r.t.Context(), d, name, fmt.Appendf(nil, request, args...))
	return string(result), err
}

func (r rule) use(name, request string, args ...any) string {
	r.t.Helper()
	result, err := r.try(name, request, args...)
	assert.NoError(r.t, err)
	return result
}

func (r rule) refused(want, name, request string, args ...any) {
	r.t.Helper()
	_, err := r.try(name, request, args...)
	assert.ErrorContains(r.t, err, want)
	assert.NotErrorIs(r.t, err, sandbox.ErrUnavailable)
}

func newService(t *testing.T, db *store.DB, config Config) *Service {
	s, err := New(db, config, hclog.NewNullLogger())
	require.NoError(t, err)
	return s
}

func storedRule(t *testing.T, s *Service, id string) rule {
	_, err := s.state.db.Exec(t.Context(),
		`INSERT INTO rules (id, revision, version, status, grants, limits, created_at) VALUES ($1, 0, 1, 'enabled', '{}', '{}', 0)`, id)
	require.NoError(t, err)
	return rule{t, s.For(id, []string{"state"}, nil)}
}

func countEntries(t *testing.T, db *store.DB) int {
	n, err := store.One(t.Context(), db.Read(), store.Value[int], `SELECT COUNT(*) FROM rule_state`)
	require.NoError(t, err)
	return n
}

const absent = `{"value":null,"version":0}`

func TestCapabilitiesAreOffUntilGranted(t *testing.T) {
	s := newService(t, nil, DefaultConfig())
	echo := func(_ context.Context, d abi.Delivery, request json.RawMessage) (json.RawMessage, error) {
		return fmt.Appendf(nil, "[%q,%s,%s]", d.Source, d.Event.Payload, request), nil
	}
	s.Add("forge.read", echo)
	s.Add("forge.write", echo)
	assert.Nil(t, s.For("r", nil, []string{"example.test"}))

	r := rule{t, s.For("r", []string{"forge.read"}, nil)}
	assert.Equal(t, `["primary",{"number":7},1]`, r.use("forge.read", "1"))
	for _, name := range []string{"forge.write", "forge", "state.get", "http", ""} {
		_, err := r.try(name, "{}")
		assert.ErrorIs(t, err, sandbox.ErrNotGranted, name)
	}
	rule{t, s.For("r", []string{"forge"}, nil)}.use("forge.write", "1")

	assert.NoError(t, s.CheckGrants([]string{"state", "state.get", "forge", "http"}, nil))
	assert.EqualError(t, s.CheckGrants([]string{"stat"}, nil),
		`there is no capability "stat"; the capabilities are forge.read, forge.write, http, state.delete, state.get, state.set`)
}

func TestStateComparesAndSwaps(t *testing.T) {
	r := storedRule(t, newService(t, storetest.Open(t), DefaultConfig()), "r")
	for _, step := range [][3]string{
		{"state.get", `{"key":"k\u0000"}`, absent},
		{"state.set", `{"key":"k\u0000","value":9007199254740993,"ifVersion":0}`, `{"applied":true,"version":1}`},
		{"state.set", `{"key":"k\u0000","value":2,"ifVersion":0}`, `{"applied":false,"version":1}`},
		{"state.get", `{"key":"k\u0000"}`, `{"value":9007199254740993,"version":1}`},
		{"state.set", `{"key":"k\u0000","value":null}`, `{"applied":true,"version":2}`},
		{"state.get", `{"key":"k\u0000"}`, `{"value":null,"version":2}`},
		{"state.delete", `{"key":"k\u0000","ifVersion":1}`, `{"applied":false,"version":2}`},
		{"state.delete", `{"key":"k\u0000","ifVersion":2}`, `{"applied":true,"version":0}`},
		{"state.get", `{"key":"k\u0000"}`, absent},
		// A key that comes back never has a version it had before.
		{"state.set", `{"key":"k\u0000","value":{"a":[]}}`, `{"applied":true,"version":3}`},
	} {
		require.Equal(t, step[2], r.use(step[0], "%s", step[1]), step[1])
	}
}

func TestConcurrentIncrementsAreNotLost(t *testing.T) {
	r := storedRule(t, newService(t, storetest.Open(t), DefaultConfig()), "r")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for applied := false; !applied && !t.Failed(); {
				var read struct{ Value, Version int }
				assert.NoError(t, json.Unmarshal([]byte(r.use("state.get", `{"key":"n"}`)), &read))
				applied = strings.Contains(r.use("state.set", `{"key":"n","value":%d,"ifVersion":%d}`, read.Value+1, read.Version), "true")
			}
		})
	}
	group.Wait()
	assert.Equal(t, `{"value":8,"version":8}`, r.use("state.get", `{"key":"n"}`))
}

func TestStateIsPrivateAndGoesWithItsRule(t *testing.T) {
	db := storetest.Open(t)
	s := newService(t, db, DefaultConfig())
	first, second := storedRule(t, s, "first"), storedRule(t, s, "second")
	first.use("state.set", `{"key":"k","value":1}`)
	assert.Equal(t, absent, second.use("state.get", `{"key":"k"}`))

	_, err := db.Exec(t.Context(), `DELETE FROM rules WHERE id = 'first'`)
	require.NoError(t, err)
	first.refused("only a rule that is stored", "state.set", `{"key":"k","value":1}`)
	assert.Zero(t, countEntries(t, db))
}

func TestStateExpiresAndHasAQuota(t *testing.T) {
	db, config, now := storetest.Open(t), DefaultConfig(), time.Now()
	config.State.Quota = 2 * (entryOverhead + 3)
	s := newService(t, db, config)
	s.state.now = func() time.Time { return now }
	r := storedRule(t, s, "r")

	r.use("state.set", `{"key":"a","value":10,"ttl":"1m"}`)
	r.use("state.set", `{"key":"b","value":10}`)
	r.use("state.set", `{"key":"b","value":20}`)
	r.refused("exceed its quota", "state.set", `{"key":"b","value":100}`)
	r.refused("exceed its quota", "state.set", `{"key":"c","value":10}`)
	assert.Equal(t, `{"value":20,"version":3}`, r.use("state.get", `{"key":"b"}`))

	now = now.Add(time.Minute)
	assert.Equal(t, absent, r.use("state.get", `{"key":"a"}`))
	assert.Contains(t, r.use("state.set", `{"key":"a","value":10,"ttl":"1h","ifVersion":0}`), "true")
	r.use("state.delete", `{"key":"b"}`)
	r.use("state.set", `{"key":"c","value":10}`)

	now = now.Add(time.Hour)
	require.NoError(t, s.state.sweep(t.Context()))
	assert.Equal(t, 1, countEntries(t, db))
}

func TestBadStateRequestsNameTheCause(t *testing.T) {
	db := storetest.Open(t)
	r := storedRule(t, newService(t, db, DefaultConfig()), "r")
	for request, want := range map[string]string{
		`[]`:                                    "must be a JSON object",
		`{"key":"k","value":1,"ifversion":1}`:   `unknown field "ifversion"`,
		`{"key":"k","value":1,"ifVersion":"1"}`: `wrong type at "/ifVersion"`,
		`{"value":1}`:                           "key must be",
		`{"key":"k"}`:                           "value must be",
		`{"key":"k","value":1,"ttl":"-1s"}`:     "ttl must be",
	} {
		r.refused(want, "state.set", "%s", request)
	}
	r.refused("key must be", "state.get", `{"key":%q}`, strings.Repeat("k", maxKeyBytes+1))
	r.refused("at most 64 KiB", "state.set", `{"key":"k","value":%q}`, strings.Repeat("v", maxValueBytes))
	assert.Zero(t, countEntries(t, db))
}

func TestStoreErrorIsNotTheRulesFailure(t *testing.T) {
	db := storetest.Open(t)
	r := storedRule(t, newService(t, db, DefaultConfig()), "r")
	_, err := db.Exec(t.Context(), `DROP TABLE rule_state`)
	require.NoError(t, err)
	for _, name := range []string{"state.get", "state.delete"} {
		_, err = r.try(name, `{"key":"k"}`)
		assert.ErrorIs(t, err, sandbox.ErrUnavailable, name)
	}
}
