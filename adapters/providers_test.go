package adapters_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/adapters/alertmanager"
	"github.com/hookcell/hookcell/adapters/generic"
	"github.com/hookcell/hookcell/adapters/gitea"
	"github.com/hookcell/hookcell/adapters/github"
	"github.com/hookcell/hookcell/adapters/gitlab"
	"github.com/hookcell/hookcell/adapters/jira"
	"github.com/hookcell/hookcell/adapters/linear"
	"github.com/hookcell/hookcell/adapters/pagerduty"
	"github.com/hookcell/hookcell/adapters/sentry"
	"github.com/hookcell/hookcell/adapters/slack"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
	"github.com/hookcell/hookcell/adapters/stripe"
)

const (
	secret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0"
	form   = "application/x-www-form-urlencoded"
)

var now = time.Unix(1767225600, 0)

func mac(text string) []byte {
	h := hmac.New(sha256.New, []byte(secret))
	h.Write([]byte(text))
	return h.Sum(nil)
}

func hexMAC(text string) string { return hex.EncodeToString(mac(text)) }

func request(body string, lines ...string) adapters.Request {
	return vector{secret: secret, body: body, header: headers(lines...), signedAt: now}.request()
}

func newGeneric(t *testing.T, options generic.Options) adapters.Adapter {
	adapter, err := generic.New(options)
	require.NoError(t, err)
	return adapter
}

// These requests are signed here as each provider's documentation says, with no
// help from the adapter.
func TestDocumentedSchemes(t *testing.T) {
	const body = `{"id": "evt_1", "type": "first", "type": "Issue", "webhookEvent": "jira:issue_created", "status": "firing",
		"event_id": "Ev1", "event": {"id": 12, "type": "app_mention", "event_type": "incident.triggered"}, "webhookTimestamp": 1767225600000}`
	signature, stamped := hexMAC(body), now
	for name, v := range map[string]vector{
		"Gitea":   {adapter: gitea.New(), id: "d", event: "push", header: headers("X-Gitea-Signature: "+signature, "X-Gitea-Event: push", "X-Gitea-Delivery: d")},
		"Forgejo": {adapter: gitea.New(), id: "d", event: "push", header: headers("X-Forgejo-Signature: "+signature, "X-Forgejo-Event: push", "X-Forgejo-Delivery: d")},
		"Jira":    {adapter: jira.New(), id: "d", event: "jira:issue_created", header: headers("X-Hub-Signature: sha256="+signature, "X-Atlassian-Webhook-Identifier: d")},
		"Linear":  {adapter: linear.New(0), id: "d", event: "Issue", signedAt: stamped, header: headers("Linear-Signature: "+signature, "Linear-Delivery: d")},
		"Sentry":  {adapter: sentry.New(), id: "d", event: "issue", header: headers("Sentry-Hook-Signature: "+signature, "Sentry-Hook-Resource: issue", "Request-ID: d")},
		"PagerDuty": {adapter: pagerduty.New(), id: "12", event: "incident.triggered",
			header: headers("X-PagerDuty-Signature: v1=00, v1=" + signature)},
		"Slack": {adapter: slack.New(), id: "Ev1", event: "app_mention", signedAt: stamped,
			header: headers("X-Slack-Signature: v0="+hexMAC("v0:1767225600:"+body), "X-Slack-Request-Timestamp: 1767225600")},
		"Stripe": {adapter: stripe.New(), id: "evt_1", event: "Issue", signedAt: stamped,
			header: headers("Stripe-Signature: t=1767225600,v1=00,v1=" + hexMAC("1767225600."+body) + ",v0=00")},
		"generic": {adapter: newGeneric(t, generic.Options{}), id: "d", event: "build",
			header: headers("X-Hub-Signature-256: sha256="+signature, "X-Event: build", "X-Delivery-Id: d")},
		"generic in base64": {adapter: newGeneric(t, generic.Options{Header: "x-mac", Encoding: "base64", DeliveryID: "/id"}), id: "evt_1", event: "webhook",
			header: headers("X-Mac: " + base64.StdEncoding.EncodeToString(mac(body)))},
		"Grafana": {adapter: newGeneric(t, generic.Options{Header: "X-Grafana-Alerting-Signature", TimestampHeader: "X-Time", Event: "/status"}),
			event: "firing", signedAt: stamped, header: headers("X-Grafana-Alerting-Signature: "+hexMAC("1767225600:"+body), "X-Time: 1767225600")},
	} {
		v.secret, v.body = secret, body
		t.Run(name, v.check)
	}
}

func TestTokens(t *testing.T) {
	const body = `{"status": "firing"}`
	for header, adapter := range map[string]adapters.Adapter{
		"Authorization: Bearer ": alertmanager.New(),
		"Authorization: bearer ": newGeneric(t, generic.Options{Scheme: "bearer"}),
		"X-Api-Key: ":            newGeneric(t, generic.Options{Scheme: "bearer", Header: "X-Api-Key"}),
		"X-Gitlab-Token: ":       gitlab.New(),
	} {
		const event = "X-Gitlab-Event: Push Hook"
		first, err := adapter.Verify(request(body, header+secret, event))
		require.NoError(t, err, header)
		second, _ := adapter.Verify(request(body, header+secret, event))
		assert.NotEqual(t, first.DeliveryID, second.DeliveryID, "equal bodies are not merged")

		for _, wrong := range []string{header, header + secret[1:], header + secret + "x", "Other: " + secret} {
			assert.Equal(t, http.StatusUnauthorized, refusal(t, adapter, request(body, wrong, event)).Status, wrong)
		}
	}
}

func TestGitHubGatesInOrder(t *testing.T) {
	const delivery, event = "X-GitHub-Delivery: 1", "X-GitHub-Event: ping"
	signature := "X-Hub-Signature-256: sha256=" + hexMAC("{}")
	noSecret := func(r adapters.Request) adapters.Request { r.Secrets = [][]byte{{}}; return r }
	for _, c := range []struct {
		request adapters.Request
		status  int
		text    string
	}{
		{noSecret(request("{}")), 400, "missing x-hub-signature-256 header"},
		{request("{}", signature, signature, delivery, event), 400, "missing x-hub-signature-256 header"},
		{request("{}", signature, "X-GitHub-Delivery:  "), 400, "missing x-github-delivery header"},
		{request("{}", signature, delivery), 400, "missing x-github-event header"},
		{noSecret(request("[", signature, delivery, event)), 503, "GitHub webhook secret is unavailable"},
		{request("{}", "X-Hub-Signature-256: "+hexMAC("{}"), delivery, event), 401, "invalid webhook signature"},
		{request("{}", signature[:len(signature)-2], delivery, event), 401, "invalid webhook signature"},
		{request("\uFEFF{}", signature, delivery, event), 401, "invalid webhook signature"},
		{request("{}", signature, delivery, event, "Content-Type: "+form), 400, "form body must have one payload field"},
		{request("{}", signature, delivery+"\xff", event), 400, "delivery id must be printable text of at most 256 bytes"},
		{request("{}", signature, delivery, event+strings.Repeat("g", 256)), 400, "event name must be printable text of at most 256 bytes"},
	} {
		assert.Equal(t, adapters.Error{Status: c.status, Text: c.text}, refusal(t, github.New(), c.request))
	}
}

func TestContentTypes(t *testing.T) {
	for _, accepted := range []string{"application/json", "APPLICATION/JSON", `application/json ; CHARSET="UTF-8"`, form} {
		assert.NoError(t, github.New().CheckContentType(accepted))
	}
	for _, refused := range []string{"", "text/plain", "application/json;", "application/json; charset=latin1", "application/json; charset=utf-8; a=b"} {
		assert.Equal(t, &adapters.Error{Status: 415, Text: "content type must be application/json"}, github.New().CheckContentType(refused))
	}
	assert.Error(t, stripe.New().CheckContentType(form))
}

func TestFormsAndByteOrderMarks(t *testing.T) {
	const payload = `{"type": "block_actions", "a": "1 + é&"}`
	body, asForm := url.Values{"payload": {payload}}.Encode(), "Content-Type: "+form
	for name, c := range map[string]struct {
		adapter adapters.Adapter
		request adapters.Request
	}{
		"GitHub signs the form": {github.New(), request(body, asForm, "X-Hub-Signature-256: sha256="+hexMAC(body), "X-GitHub-Delivery: 1", "X-GitHub-Event: e")},
		"Gitea signs the field": {gitea.New(), request(body, asForm, "X-Gitea-Signature: "+hexMAC(payload), "X-Gitea-Event: e")},
		"a Slack interaction":   {slack.New(), slackRequest(body, asForm)},
		"a signed mark":         {slack.New(), slackRequest("\uFEFF" + payload)},
	} {
		verified, err := c.adapter.Verify(c.request)
		require.NoError(t, err, name)
		assert.Equal(t, payload, string(verified.Payload), name)
	}
}

func slackRequest(body string, lines ...string) adapters.Request {
	return request(body, append(lines, "X-Slack-Request-Timestamp: 1767225600", "X-Slack-Signature: v0="+hexMAC("v0:1767225600:"+body))...)
}

func TestSlackHandshakes(t *testing.T) {
	const challenge = `{"type": "url_verification", "challenge": "abc"}`
	verified, err := slack.New().Verify(slackRequest(challenge))
	require.NoError(t, err)
	assert.Equal(t, adapters.Verified{Response: &adapters.Response{Status: 200, Text: "abc"}}, verified)
	assert.Equal(t, 400, refusal(t, slack.New(), request(challenge)).Status, "a challenge must be signed")

	verified, err = slack.New().Verify(request("ssl_check=1&command=%2Fdeploy", "Content-Type: "+form))
	require.NoError(t, err)
	assert.Equal(t, adapters.Verified{Response: &adapters.Response{Status: 200}}, verified, "a probe is never a delivery")
}

func TestTheConfigChoosesTheScheme(t *testing.T) {
	token := request("{}", "X-Gitlab-Token: "+secret, "X-Gitlab-Event: Push Hook")
	assert.Equal(t, "missing webhook-signature header", refusal(t, gitlab.NewSigned(), token).Text)
	asGitHub := request("{}", "X-Hub-Signature-256: sha256="+hexMAC("{}"), "X-Gitea-Event: push")
	assert.Equal(t, "missing x-gitea-signature header", refusal(t, gitea.New(), asGitHub).Text)
}

func TestAnAuthenticBodyThatNamesNothing(t *testing.T) {
	for body, want := range map[string]string{
		`{"webhookEvent": `:    "request body is not valid JSON",
		``:                     "request body is not valid JSON",
		`[1]`:                  "Jira webhook payload must be a JSON object",
		`{"WebhookEvent": 1}`:  "Jira webhook payload has no event name at /webhookEvent",
		`{"webhookEvent": {}}`: "Jira webhook payload has no event name at /webhookEvent",
	} {
		got := refusal(t, jira.New(), request(body, "X-Hub-Signature: sha256="+hexMAC(body)))
		assert.Equal(t, adapters.Error{Status: 400, Text: want}, got)
	}
}

func TestASecretThatIsNoKey(t *testing.T) {
	r := request("{}", "Webhook-Id: 1", "Webhook-Timestamp: 1767225600", "Webhook-Signature: v1,AAAA")
	r.Secrets = [][]byte{[]byte("not base64!")}
	assert.Equal(t, adapters.Error{Status: 503, Text: "webhook secret must be whsec_ followed by base64"}, refusal(t, standardwebhooks.New(), r))
}

func BenchmarkVerifyGitHub(b *testing.B) {
	adapter, body := github.New(), strings.Repeat("x", 25<<10)
	r := request(body, "X-Hub-Signature-256: sha256="+hexMAC(body), "X-GitHub-Delivery: 1", "X-GitHub-Event: push")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := adapter.Verify(r); err != nil {
			b.Fatal(err)
		}
	}
}
