package reply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/secret"
)

// callback is a destination that takes Standard Webhooks.
type callback struct {
	client *remote.Client
	secret *secret.Source
}

func newCallback(d Destination, secrets *redact.Secrets) *callback {
	source := secret.New(d.SecretEnv, d.SecretFile)
	secrets.Watch(source.Values)
	return &callback{remote.New(d.URL, nil), source}
}

type callbackEvent struct {
	Type      string       `json:"type"`
	Timestamp time.Time    `json:"timestamp"`
	Data      callbackData `json:"data"`
}

type callbackData struct {
	ID         string            `json:"id"`
	Run        int               `json:"run"`
	Status     api.SessionStatus `json:"status"`
	Reason     string            `json:"reason,omitempty"`
	Title      string            `json:"title"`
	Result     string            `json:"result"`
	Provenance api.Provenance    `json:"provenance"`
	Usage      api.TokenUsage    `json:"usage"`
}

// callBack sends the finished session. Every try has the same id and body.
func (a *attempt) callBack(ctx context.Context) error {
	current, name := a.session, a.session.Reply.Destination
	to := a.callbacks[name]
	if to == nil {
		return fmt.Errorf("destination %q is no longer in the config", name)
	}
	if !current.Status.Finished() {
		return nil
	}
	body, err := json.Marshal(callbackEvent{"session." + string(current.Status), current.FinishedAt.UTC(), callbackData{
		current.ID, current.Run, current.Status, a.clean(current.Reason), a.clean(current.Title), a.clean(current.Result), current.Provenance, current.Usage,
	}})
	if err != nil {
		return err
	}
	header, err := to.sign("msg_"+a.row.key("callback", current.Run, current.Status), body)
	if err != nil {
		return fmt.Errorf("destination %q: %w", name, err)
	}
	_, err = to.client.Do(ctx, remote.Call{Method: http.MethodPost, Header: header, In: body})
	if err == nil || remote.Temporary(err) || remote.Status(err) == http.StatusGone {
		return err
	}
	// By the specification, only 410 tells a sender to stop.
	return remote.Transient("%v", err)
}

// sign lists a signature for every secret, so the receiver may know any one.
func (c *callback) sign(id string, body []byte) (header http.Header, err error) {
	const name = "Webhook-Signature"
	var signatures []string
	message := adapters.Message{DeliveryID: id, Payload: body, Now: time.Now()}
	for _, message.Secret = range c.secret.Values() {
		if header, _, err = standardwebhooks.New().Sign(message); err != nil {
			return nil, err
		}
		signatures = append(signatures, header.Get(name))
	}
	if signatures == nil {
		return nil, errors.New("its secret is unavailable")
	}
	header.Set(name, strings.Join(signatures, " "))
	return header, nil
}
