package origin

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcell/hookcell/abi"
)

func of(kind, event, members string) Origin {
	payload := `{"repository": {"id": 1, "full_name": "acme/api"}, "project": {"path_with_namespace": "acme/web/api"}, ` + members + `}`
	return Of(abi.Delivery{Kind: kind, Event: abi.Event{Name: event, Payload: []byte(payload)}})
}

func TestThread(t *testing.T) {
	for _, c := range []struct {
		kind, members string
		want          Thread
	}{
		{"github", `"pull_request": {"number": 7}`, Thread{Repository: "acme/api", Number: 7, Pull: true}},
		{"github", `"issue": {"number": 7, "pull_request": {}}`, Thread{Repository: "acme/api", Number: 7, Pull: true}},
		{"gitea", `"issue": {"number": 7, "pull_request": null}`, Thread{Repository: "acme/api", Number: 7}},
		{"github", `"workflow_run": {"pull_requests": [{"number": 7, "base": {"repo": {"id": 1}}}]}`, Thread{Repository: "acme/api", Number: 7, Pull: true}},
		{"github", `"workflow_run": {"pull_requests": [{"number": 7, "base": {"repo": {"id": 2}}}]}`, Thread{Repository: "acme/api"}},
		{"github", `"issue": {"number": 7}, "repository": {"full_name": "acme/../admin"}`, Thread{Number: 7}},
		{"github", `"issue": {"number": 7}, "repository": {"full_name": "acme/api?x"}`, Thread{Number: 7}},
		{"gitlab", `"object_kind": "merge_request", "object_attributes": {"iid": 7}`, Thread{Repository: "acme/web/api", Number: 7, Pull: true}},
		{"gitlab", `"object_kind": "note", "event_type": "confidential_note", "issue": {"iid": 7}`, Thread{Repository: "acme/web/api", Number: 7, Internal: true}},
		{"slack", `"event": {"channel": "C1", "ts": "2.0", "thread_ts": "1.0"}`, Thread{Channel: "C1", Timestamp: "1.0"}},
		{"slack", `"event": {"channel": "C1", "ts": "2.0"}`, Thread{Channel: "C1", Timestamp: "2.0"}},
		{"slack", `"command": "/triage", "channel_id": "C1"`, Thread{Channel: "C1"}},
		{"generic", `"issue": {"number": 7}`, Thread{}},
	} {
		assert.Equal(t, c.want, of(c.kind, "event", c.members).Thread, c.members)
	}
}

func TestOwn(t *testing.T) {
	const marked = `"<!-- hookcell:0a -->\n\nDone"`
	for _, c := range []struct {
		kind, event, members string
		want                 bool
	}{
		{"github", "issue_comment", `"issue": {}, "comment": {"body": ` + marked + `}`, true},
		{"github", "issue_comment", `"issue": {"body": ` + marked + `}, "comment": {"body": "> <!-- hookcell:0a -->"}`, false},
		{"github", "pull_request_review", `"pull_request": {}, "review": {"body": ` + marked + `}`, true},
		{"github", "pull_request", `"action": "opened", "pull_request": {"head": {"ref": "hookcell/a-1", "repo": {"full_name": "acme/api"}}}`, true},
		{"github", "pull_request", `"action": "synchronize", "pull_request": {"head": {"ref": "hookcell/a-1", "repo": {"full_name": "acme/api"}}}`, false},
		{"github", "pull_request", `"action": "opened", "pull_request": {"body": ` + marked + `, "head": {"ref": "hookcell/a-1", "repo": {"full_name": "fork/api"}}}`, false},
		{"github", "push", `"ref": "refs/heads/hookcell/a-1", "created": true`, true},
		{"github", "push", `"ref": "refs/heads/hookcell/a-1", "created": false`, false},
		{"github", "create", `"ref": "hookcell/a-1"`, true},
		{"github", "check_run", `"check_run": {"check_suite": {"head_branch": "hookcell/a-1"}}`, true},
		{"gitlab", "Note Hook", `"object_attributes": {"note": ` + marked + `}`, true},
		{"slack", "message", `"api_app_id": "A1", "event": {"app_id": "A1"}`, true},
		{"slack", "message", `"api_app_id": "A1", "event": {"message": {"bot_profile": {"app_id": "A1"}}}`, true},
		{"slack", "message", `"authorizations": [{"user_id": "U1", "is_bot": true}], "event": {"user": "U1"}`, true},
		{"slack", "message", `"api_app_id": "A1", "authorizations": [{"user_id": "U1", "is_bot": false}], "event": {"user": "U1"}`, false},
	} {
		assert.Equal(t, c.want, of(c.kind, c.event, c.members).Own, c.members)
	}
}
