package reply

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/session"
)

func TestOwnRepliesStartNothing(t *testing.T) {
	f := newFixture(t)
	f.finish(comment, "@hookcell fix this")
	body, err := json.Marshal(f.onlyComment())
	require.NoError(t, err)
	echo := delivery("issue_comment", `"issue": {"number": 7}, "comment": {"body": `+string(body)+`}`)
	assert.Equal(t, session.Result{Status: session.Skipped, Reason: "one of hookcell's own replies caused this event"}, f.ask(echo, nil, nil))
}

func TestAThreadHasACap(t *testing.T) {
	f := newFixture(t)
	for range 10 {
		replaced := f.ask(pullRequest(7), &comment, &abi.Concurrency{Key: "7", Mode: abi.ModeSupersede})
		require.Equal(t, session.Created, replaced.Status, "a session replaced before it starts does not count")
	}
	f.create(comment)
	f.create(comment)
	assert.Equal(t, "acme/api#7 has had 3 sessions in 24 hours, which is limits.threads.sessionsPerDay", f.ask(pullRequest(7), &comment, nil).Reason)
	assert.Equal(t, session.Created, f.ask(pullRequest(8), &comment, nil).Status)
}

func TestAReplyThatCannotBePostedIsRefusedAtOnce(t *testing.T) {
	f := newFixture(t, Destination{Name: "ci", URL: "http://127.0.0.1:0"})
	otherSource := pullRequest(7)
	otherSource.Source = "other"
	for want, result := range map[string]session.Result{
		"has no issue, pull request or channel": f.ask(delivery("push", `"ref": "main"`), &comment, nil),
		`no account answers source "other"`:     f.ask(otherSource, &comment, nil),
		"not about a GitHub pull request":       f.ask(delivery("issues", `"issue": {"number": 7}`), &review, nil),
		"names no commit":                       f.ask(delivery("issue_comment", `"issue": {"number": 7, "pull_request": {}}`), &review, nil),
		"takes only a callback":                 f.ask(pullRequest(7), &abi.Reply{Type: abi.ReplyComment, Destination: "ci"}, nil),
		"has no url":                            f.ask(pullRequest(7), &abi.Reply{Type: abi.ReplyCallback, Destination: "tracker"}, nil),
	} {
		assert.Equal(t, session.Refused, result.Status)
		assert.Contains(t, result.Reason, want)
	}
}

func TestValidateDestinations(t *testing.T) {
	accounts := []account.Config{{Name: "forge", Kind: "gitea"}, {Name: "chat", Kind: "slack"}}
	first := Destination{Name: "a", Account: "chat", Channel: "C1"}
	for want, second := range map[string]Destination{
		`name "a" is used twice`:                    first,
		"set one of url and account":                {Name: "b"},
		"set one of secretEnv and secretFile":       {Name: "b", URL: "https://ci.example"},
		"url must be an https or http address":      {Name: "b", URL: "ci.example", SecretEnv: "S"},
		`account: there is no account "x"`:          {Name: "b", Account: "x"},
		"a Slack destination takes only channel":    {Name: "b", Account: "chat", Channel: "#oncall"},
		"a destination on a forge takes repository": {Name: "b", Account: "forge", Repository: "acme/api"},
	} {
		assert.ErrorContains(t, ValidateDestinations([]Destination{first, second}, accounts), "destinations[1]: "+want)
	}
}
