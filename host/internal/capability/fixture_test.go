package capability

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFixtureRepliesInOrderAndMarksTheRunInexact(t *testing.T) {
	f := Fixture{Calls: []Recorded{
		{Name: "state.get", Request: []byte(`{"key":"a"}`), Result: []byte(`1`)},
		{Name: "state.get", Request: []byte(`{"key":"a"}`), Result: []byte(`2`)},
		{Name: "state.set", Request: []byte(`{"value":{"id":9007199254740993}}`)},
		{Name: "http", Error: "connection refused"},
	}}
	assert.False(t, f.Inexact())
	r := rule{t, f.Call}
	for _, want := range []string{"1", "2", "2"} {
		assert.Equal(t, want, r.use("state.get", `{"key":"a"}`))
	}
	assert.Equal(t, "{}", r.use("state.set", `{"key":"a","value":{"id":9007199254740993,"more":true}}`))
	r.refused("no fixture for state.set", "state.set", `{"value":{"id":9007199254740992}}`)
	r.refused("connection refused", "http", `{}`)
	assert.True(t, f.Inexact())

	var empty Fixture
	rule{t, empty.Call}.refused("no fixture for http", "http", `{}`)
	assert.True(t, empty.Inexact())
}
