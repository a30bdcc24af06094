package adapters_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/adapters/bitbucket"
	"github.com/hookcell/hookcell/adapters/github"
	"github.com/hookcell/hookcell/adapters/gitlab"
	"github.com/hookcell/hookcell/adapters/slack"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
)

// vector is a request that someone else signed.
type vector struct {
	adapter      adapters.Adapter
	secret, body string
	header       http.Header
	// signedAt is zero if the scheme has no timestamp.
	signedAt  time.Time
	id, event string
}

// headers reads lines of the form "Name: value".
func headers(lines ...string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return header
}

func (v vector) request() adapters.Request {
	return adapters.Request{Header: v.header, Body: []byte(v.body), Secrets: [][]byte{[]byte(v.secret)}, Now: v.signedAt}
}

func refusal(t *testing.T, a adapters.Adapter, r adapters.Request) adapters.Error {
	t.Helper()
	_, err := a.Verify(r)
	var refused *adapters.Error
	require.ErrorAs(t, err, &refused)
	return *refused
}

// check accepts the vector, and refuses it once anything about it is off.
func (v vector) check(t *testing.T) {
	verified, err := v.adapter.Verify(v.request())
	require.NoError(t, err)
	require.Equal(t, v.event, verified.Event)
	require.NotEmpty(t, verified.DeliveryID)
	if v.id != "" {
		require.Equal(t, v.id, verified.DeliveryID)
	}

	other := []byte("whsec_b3RoZXIgc2VjcmV0")
	rotated := v.request()
	rotated.Secrets = append([][]byte{other}, rotated.Secrets...)
	_, err = v.adapter.Verify(rotated)
	require.NoError(t, err, "the second of two secrets")

	faults := map[string]func(*adapters.Request){
		"changed body": func(r *adapters.Request) { r.Body = append(r.Body, ' ') },
		"wrong secret": func(r *adapters.Request) { r.Secrets = [][]byte{other} },
	}
	if !v.signedAt.IsZero() {
		faults["stale"] = func(r *adapters.Request) { r.Now = r.Now.Add(302 * time.Second) }
		faults["from the future"] = func(r *adapters.Request) { r.Now = r.Now.Add(-302 * time.Second) }
	}
	for name, fault := range faults {
		request := v.request()
		fault(&request)
		require.Equal(t, http.StatusUnauthorized, refusal(t, v.adapter, request).Status, name)
	}
}

// The values are the examples in each provider's documentation on verifying.
func TestPublishedVectors(t *testing.T) {
	standard := headers("Webhook-Id: msg_p5jXN8AQM9LWM0D4loKWxJek", "Webhook-Timestamp: 1614265330", "X-Gitlab-Event: Push Hook",
		"Webhook-Signature: v1a,AAAA v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
	for name, v := range map[string]vector{
		"GitHub": {
			adapter: github.New(), secret: "It's a Secret to Everybody", body: "Hello, World!", id: "1", event: "ping",
			header: headers("X-GitHub-Delivery: 1", "X-GitHub-Event: ping",
				"X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"),
		},
		"Atlassian": {
			adapter: bitbucket.New(), secret: "It's a Secret to Everybody", body: "Hello World!", id: "1", event: "repo:push",
			header: headers("X-Request-UUID: 1", "X-Event-Key: repo:push",
				"X-Hub-Signature: sha256=a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9"),
		},
		"Slack": {
			adapter: slack.New(), secret: "8f742231b10e8888abcd99yyyzzz85a5", signedAt: time.Unix(1531420618, 0),
			id: "398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c", event: "/webhook-collect",
			body: "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V" +
				"&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=" +
				"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN" +
				"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c",
			header: headers("Content-Type: "+form, "X-Slack-Request-Timestamp: 1531420618",
				"X-Slack-Signature: v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"),
		},
		"Standard Webhooks": {
			adapter: standardwebhooks.New(), secret: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", signedAt: time.Unix(1614265330, 0),
			body: `{"test": 2432232314}`, header: standard, id: "msg_p5jXN8AQM9LWM0D4loKWxJek", event: "webhook",
		},
		"Standard Webhooks from GitLab": {
			adapter: gitlab.NewSigned(), secret: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", signedAt: time.Unix(1614265330, 0),
			body: `{"test": 2432232314}`, header: standard, id: "msg_p5jXN8AQM9LWM0D4loKWxJek", event: "Push Hook",
		},
		"Svix": {
			adapter: standardwebhooks.New(), secret: "whsec_plJ3nmyCDGBKInavdOK15jsl", signedAt: time.Unix(1731705121, 0),
			body: `{"event_type":"ping","data":{"success":true}}`, id: "msg_loFOjxBNrRLzqYUf", event: "ping",
			header: headers("Svix-Id: msg_loFOjxBNrRLzqYUf", "Svix-Timestamp: 1731705121",
				"Svix-Signature: v1,rAvfW3dJ/X/qxhsaXPOyyCGmRKsaKWcsNccKXlIktD0="),
		},
	} {
		t.Run(name, v.check)
	}
}
