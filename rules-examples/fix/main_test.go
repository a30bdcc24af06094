package main

import (
	_ "embed"
	"strings"
	"testing"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

//go:embed issue_comment.json
var comment string

const (
	writer      = `{"canWrite": true}`
	defaultHead = `{"sha": "5d41402abc4b2a76b9719d911017c592aaaaaaaa", "branch": "main"}`
)

func run(t *testing.T, payload, permission, head string) *hookcell.Session {
	t.Helper()
	answer := func(result string) func(string) (string, error) {
		return func(string) (string, error) { return result, nil }
	}
	session, err := hookcell.Test(fix, hookcell.Fixture{
		Event: "issue_comment", Payload: payload, Config: `{"repository": "acme/api", "agentPreset": "claude"}`,
		Capabilities: map[string]func(string) (string, error){"github.permission": answer(permission), "github.head": answer(head)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestFixesForAWriter(t *testing.T) {
	session := run(t, comment, writer, defaultHead)
	if session == nil || session.Title != "Fix acme/api#17" || session.Checkout.Base != "main" || session.Reply.Type != "pull-request" {
		t.Fatalf("got %+v", session)
	}
}

func TestDeclines(t *testing.T) {
	for name, session := range map[string]*hookcell.Session{
		"a reader":              run(t, comment, `{"canWrite": false}`, defaultHead),
		"a fork":                run(t, comment, writer, `{"fork": true, "state": "open"}`),
		"a closed pull request": run(t, comment, writer, `{"state": "closed"}`),
		"a bot":                 run(t, strings.ReplaceAll(comment, `"User"`, `"Bot"`), writer, defaultHead),
		"an edit":               run(t, strings.Replace(comment, `"created"`, `"edited"`, 1), writer, defaultHead),
		"another repository":    run(t, strings.ReplaceAll(comment, "acme/api", "acme/web"), writer, defaultHead),
	} {
		if session != nil {
			t.Errorf("%s got a session", name)
		}
	}
}

func TestOnlyTheAuthorsOwnWordsAsk(t *testing.T) {
	for comment, want := range map[string]bool{
		"@hookcell fix this":                          true,
		"Thanks. @HookCell, please fix `total`.":      true,
		"> it is broken\r\n\r\n@hookcell fix":         true,
		"```\npanic\n```\n@hookcell fix this":         true,
		"- @hookcell fix the first one":               true,
		"@hookcell fixed it yesterday":                false,
		"@hookcell-dev fix this":                      false,
		"me@hookcell fix this":                        false,
		`Just say "@hookcell fix this".`:              false,
		"> @hookcell fix this":                        false,
		"> they wrote\n@hookcell fix this":            false,
		"1. > @hookcell fix this":                     false,
		"Say ` @hookcell fix this`":                   false,
		"Say ``a ` @hookcell fix this``":              false,
		"@hookcell `never` fix":                       false,
		"```\n@hookcell fix this\n```":                false,
		"````\n```\n@hookcell fix this\n```\n````":    false,
		"- ~~~\n  @hookcell fix this":                 false,
		"Example:\n\n    @hookcell fix this":          false,
		"<!--\n@hookcell fix this\n-->":               false,
		"<blockquote> @hookcell fix it </blockquote>": false,
	} {
		if got := asksForFix(comment, "@hookcell"); got != want {
			t.Errorf("%q: got %v", comment, got)
		}
	}
}
