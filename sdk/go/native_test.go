//go:build !wasm

package hookcell_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

func ExampleTest() {
	rule := func(d hookcell.Delivery) (*hookcell.Session, error) {
		for label := range d.Payload("/issue/labels").Items {
			if label.Get("/name").Is("bug") {
				return &hookcell.Session{Title: "Triage " + d.Payload("/issue/title").Text()}, nil
			}
		}
		return nil, nil
	}
	session, err := hookcell.Test(rule, hookcell.Fixture{
		Event:   "issues",
		Payload: `{"issue": {"title": "Login fails", "labels": [{"name": "ui"}, {"name": "bug"}]}}`,
	})
	fmt.Println(session.Title, err)
	// Output: Triage Login fails <nil>
}

func with(t *testing.T, fixture hookcell.Fixture, check func(hookcell.Delivery)) {
	_, err := hookcell.Test(func(d hookcell.Delivery) (*hookcell.Session, error) { check(d); return nil, nil }, fixture)
	require.NoError(t, err)
}

func TestNativeReadsMatchTheHost(t *testing.T) {
	payload := "\ufeff" + `{"id": 9007199254740993, "x": 1, "x": 2.5, "a/b": {"~": null}, "list": [true]}`
	with(t, hookcell.Fixture{Payload: payload, ReceivedAt: 7}, func(d hookcell.Delivery) {
		id, ok := d.Payload("/id").Int()
		assert.True(t, ok)
		assert.EqualValues(t, 9007199254740993, id)
		_, ok = d.Payload("/x").Int()
		assert.False(t, ok)
		x, _ := d.Payload("/x").Float()
		assert.Equal(t, 2.5, x)
		assert.Equal(t, hookcell.Null, d.Payload("/a~1b").Get("/~0").Type())
		assert.False(t, d.Payload("/a~1b/~0/deeper").Exists())
		assert.False(t, d.Payload("/missing").Is(""))
		assert.False(t, d.Payload("/missing").SameText(d.Config("/missing")))
		assert.True(t, d.Payload("/list/0").Bool())
		assert.False(t, d.Payload("/list/00").Exists())
		assert.Equal(t, "7", d.ReceivedAt().JSON())
		assert.Equal(t, "github", d.Kind().Text())
		assert.Panics(t, func() { d.Get("kind").Exists() })
		assert.Panics(t, func() { d.Payload("/a~b").Exists() })
	})
}

func TestNativeCapabilitiesAndLog(t *testing.T) {
	var logged string
	fixture := hookcell.Fixture{
		Log: func(_ hookcell.Level, message string) { logged = message },
		Capabilities: map[string]func(string) (string, error){
			"echo":   func(request string) (string, error) { return request, nil },
			"broken": func(string) (string, error) { return "", errors.New("too slow") },
		},
	}
	with(t, fixture, func(d hookcell.Delivery) {
		result, err := d.Call("echo", `{"said":`+hookcell.Quote("a\"\n")+`}`)
		require.NoError(t, err)
		d.Log(hookcell.Info, result.Get("/said").Text())
		_, err = d.Call("broken", "{}")
		assert.EqualError(t, err, "capability broken failed: too slow")
		_, err = d.Call("other", "{}")
		assert.EqualError(t, err, "capability other is not granted")
	})
	assert.Equal(t, "a\"\n", logged)
}

func TestNativeRefusesABrokenFixture(t *testing.T) {
	_, err := hookcell.Test(nil, hookcell.Fixture{Payload: `{"a":`})
	assert.ErrorContains(t, err, "the fixture's payload is not JSON")
}
