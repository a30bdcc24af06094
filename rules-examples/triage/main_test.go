//go:build !wasm

package main

import (
	_ "embed"
	"encoding/json"
	"strings"
	"testing"

	hookcell "github.com/hookcell/hookcell/sdk/go"
)

//go:embed firing.json
var firing string

func run(t *testing.T, kind, event, payload string) *hookcell.Session {
	t.Helper()
	session, err := hookcell.Test(triage, hookcell.Fixture{
		Kind: kind, Source: "alerts", Event: event, Payload: payload, Config: `{"workspacePath": "/srv/repos/api", "destination": "oncall"}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestNamesTheIncident(t *testing.T) {
	for _, c := range []struct{ kind, event, payload, title, key string }{
		{"alertmanager", "firing", firing, "Triage HighErrorRate", `alerts {}:{alertname="HighErrorRate"}`},
		{"pagerduty", "incident.triggered", `{"event": {"data": {"id": "Q1", "title": "Disk full"}}}`, "Triage Disk full", "alerts Q1"},
		{"sentry", "issue", `{"action": "created", "data": {"issue": {"id": "77", "title": "KeyError"}}}`, "Triage KeyError", "alerts 77"},
		{"sentry", "event_alert", `{"action": "triggered", "data": {"event": {"issue_id": 77, "title": "KeyError", "request": {"cookies": "private"}}}}`, "Triage KeyError", "alerts 77"},
		{"sentry", "metric_alert", `{"action": "critical", "data": {"description_title": "Slow", "metric_alert": {"id": "77"}}}`, "Triage Slow", "alerts metric 77"},
	} {
		session := run(t, c.kind, c.event, c.payload)
		if session == nil || session.Title != c.title || session.Concurrency.Key != c.key || session.Reply.Destination != "oncall" {
			t.Errorf("%s %s: got %+v", c.kind, c.event, session)
		} else if strings.Contains(session.Prompt, "private") {
			t.Errorf("%s %s: the prompt has a user's cookies", c.kind, c.event)
		}
	}
}

func TestIgnoresRecovery(t *testing.T) {
	for kind, event := range map[string]string{"alertmanager": "resolved", "pagerduty": "incident.resolved", "sentry": "issue"} {
		if run(t, kind, event, `{"action": "resolved"}`) != nil {
			t.Errorf("%s got a session", kind)
		}
	}
}

func TestAStormFits(t *testing.T) {
	storm := func(group string) *hookcell.Session {
		return run(t, "alertmanager", "firing",
			`{"groupKey": "`+strings.Repeat("é", 2000)+group+`", "alerts": [`+strings.Repeat("{\"a\": \"é\"},\n", 50_000)+`{}]}`)
	}
	one, other := storm("1"), storm("2")
	if one.Concurrency.Key == other.Concurrency.Key || len(one.Concurrency.Key) > 256 {
		t.Errorf("keys are %q and %q", one.Concurrency.Key, other.Concurrency.Key)
	}
	if data := strings.TrimPrefix(one.Prompt, task); len(data) > 32<<10 || !json.Valid([]byte(data)) {
		t.Errorf("the data has %d bytes, or is not JSON", len(data))
	}
}
