package account

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/internal/markdown"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Slack's limits on a Markdown block, and on the plain text of an edited message.
const (
	slackBlockBytes = 12000
	slackTextBytes  = 4000
)

// slack is Slack's [Commenter]. A message's key travels in its metadata.
type slack struct{ *api }

type slackMetadata struct {
	Type    string `json:"event_type"`
	Payload struct {
		Key string `json:"key"`
	} `json:"event_payload"`
}

type slackAnswer struct {
	OK        bool
	Error     string
	Needed    string
	Timestamp string `json:"ts"`
	Messages  []struct {
		Timestamp string `json:"ts"`
		Metadata  slackMetadata
	}
	Paging struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// slackStatuses gives an HTTP meaning to errors that Slack answers with 200.
var slackStatuses = map[string]int{
	"message_not_found":   http.StatusNotFound,
	"invalid_blocks":      http.StatusUnprocessableEntity,
	"msg_blocks_too_long": http.StatusUnprocessableEntity,
	"msg_too_long":        http.StatusUnprocessableEntity,
	"fatal_error":         http.StatusServiceUnavailable,
	"internal_error":      http.StatusServiceUnavailable,
	"ratelimited":         http.StatusServiceUnavailable,
	"request_timeout":     http.StatusServiceUnavailable,
	"service_unavailable": http.StatusServiceUnavailable,
}

func (s slack) ask(ctx context.Context, method, path string, in any) (answer slackAnswer, err error) {
	if err := s.call(ctx, "", method, path, in, &answer); err != nil || answer.OK {
		return answer, err
	}
	name, _, _ := strings.Cut(path[1:], "?")
	status := slackStatuses[answer.Error]
	return answer, &remote.Error{
		Status: status, Temporary: status == http.StatusServiceUnavailable,
		Text: text.Line(name+": "+answer.Error+" "+answer.Needed, 200),
	}
}

// send falls back on plain text, since Slack turns Markdown into blocks and
// refuses what makes too many, such as a second table.
func (s slack) send(ctx context.Context, path string, fields object, m Message) (slackAnswer, error) {
	metadata := slackMetadata{Type: "hookcell_reply"}
	metadata.Payload.Key = m.Key
	headline, _, _ := strings.Cut(m.Text, "\n")
	fields["metadata"], fields["parse"] = metadata, "none"
	fields["text"] = markdown.Safe(text.Line(headline, 200), slackTextBytes)
	fields["blocks"] = []object{{"type": "markdown", "text": markdown.Safe(m.Text, slackBlockBytes)}}
	answer, err := s.ask(ctx, http.MethodPost, path, fields)
	if remote.Status(err) != http.StatusUnprocessableEntity {
		return answer, err
	}
	delete(fields, "blocks")
	fields["text"] = markdown.Safe(m.Text, slackTextBytes)
	return s.ask(ctx, http.MethodPost, path, fields)
}

func (s slack) Post(ctx context.Context, t origin.Thread, m Message) (Posted, error) {
	// A link preview would have Slack fetch whatever address the agent wrote.
	fields := object{"channel": t.Channel, "unfurl_links": false, "unfurl_media": false}
	if t.Timestamp != "" {
		fields["thread_ts"] = t.Timestamp
	}
	answer, err := s.send(ctx, "/chat.postMessage", fields, m)
	return Posted{ID: answer.Timestamp}, err
}

func (s slack) Edit(ctx context.Context, t origin.Thread, id string, m Message) error {
	_, err := s.send(ctx, "/chat.update", object{"channel": t.Channel, "ts": id}, m)
	return err
}

func (s slack) Find(ctx context.Context, t origin.Thread, key string, since time.Time) (Posted, error) {
	path := "/conversations.history?"
	query := url.Values{"channel": {t.Channel}, "oldest": {strconv.FormatInt(since.Unix(), 10)}, "include_all_metadata": {"true"}}
	if t.Timestamp != "" {
		path = "/conversations.replies?"
		query.Set("ts", t.Timestamp)
	}
	for range maxPages {
		answer, err := s.ask(ctx, http.MethodGet, path+query.Encode(), nil)
		if err != nil {
			return Posted{}, err
		}
		for _, message := range answer.Messages {
			if message.Metadata.Payload.Key == key {
				return Posted{ID: message.Timestamp}, nil
			}
		}
		if answer.Paging.Next == "" {
			return Posted{}, nil
		}
		query.Set("cursor", answer.Paging.Next)
	}
	return Posted{}, errTooManyPages
}
