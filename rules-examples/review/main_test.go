//go:build !wasm

package main

import (
	_ "embed"
	"strings"
	"testing"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

//go:embed pull_request.json
var opened string

const config = `{"repository": "acme/api", "workspacePath": "/srv/repos/api"}`

func TestReviewsAnOpenedPullRequest(t *testing.T) {
	session, err := hookcell.Test(review, hookcell.Fixture{Event: "pull_request", Payload: opened, Config: config})
	if err != nil || session == nil {
		t.Fatalf("got %v, %v; want a session", session, err)
	}
	if want := "Review acme/api#42"; session.Title != want {
		t.Errorf("title is %q, want %q", session.Title, want)
	}
}

func TestIgnoresADraft(t *testing.T) {
	draft := strings.Replace(opened, `"draft": false`, `"draft": true`, 1)
	session, err := hookcell.Test(review, hookcell.Fixture{Event: "pull_request", Payload: draft, Config: config})
	if err != nil || session != nil {
		t.Fatalf("got %v, %v; want no session", session, err)
	}
}
