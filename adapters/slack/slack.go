// Package slack verifies Slack's events, slash commands and interactions.
package slack

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/hookcell/hookcell/adapters"
)

type adapter struct{ *adapters.Spec }

// New returns the adapter. The event is the inner event's type, a slash
// command such as "/triage", or an interaction's type.
func New() adapters.Adapter {
	return adapter{&adapters.Spec{
		Name:   "Slack",
		Status: http.StatusOK,
		Scheme: adapters.HMAC{
			Header:    adapters.Header{"X-Slack-Signature"},
			Prefix:    "v0=",
			Preamble:  "v0:{timestamp}:",
			Timestamp: adapters.Header{"X-Slack-Request-Timestamp"},
		}.Scheme(),
		DeliveryID: adapters.Field{Pointers: []string{"/event_id", "/trigger_id"}},
		Event:      adapters.Field{Pointers: []string{"/event/type", "/command", "/type"}},
		Form:       formPayload,
	}}
}

func (a adapter) Verify(r adapters.Request) (adapters.Verified, error) {
	if isCertificateCheck(r) {
		return handshake(""), nil
	}
	verified, err := a.Spec.Verify(r)
	if err != nil || verified.Event != "url_verification" {
		return verified, err
	}
	challenge, err := a.Lookup(verified.Payload, "/challenge")
	if err != nil {
		return adapters.Verified{}, err
	}
	return handshake(challenge), nil
}

// isCertificateCheck spots a probe that Slack sends unsigned. Such a request
// must go no further than its empty answer.
func isCertificateCheck(r adapters.Request) bool {
	const maxProbeBytes = 1024
	if !adapters.IsForm(r.Header) || len(r.Body) > maxProbeBytes {
		return false
	}
	form, err := url.ParseQuery(string(r.Body))
	return err == nil && form.Get("ssl_check") == "1"
}

func handshake(text string) adapters.Verified {
	return adapters.Verified{Response: &adapters.Response{Status: http.StatusOK, Text: text}}
}

// formPayload unwraps an interaction, and turns a slash command's fields into
// a JSON object of strings.
func formPayload(form url.Values) ([]byte, error) {
	if form.Has("payload") {
		return adapters.PayloadField(form)
	}
	fields := make(map[string]string, len(form))
	for name, values := range form {
		fields[name] = values[len(values)-1]
	}
	return json.Marshal(fields)
}
