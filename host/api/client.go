package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Client calls operations over REST. Its methods return an [*Error] for a
// failure that the server reported, and any other error if it was not reached.
type Client struct {
	// URL is the listener's address with its base path.
	URL   string
	Token string
	// IdempotencyKey, if set, is sent with every call.
	IdempotencyKey string
	// HTTP defaults to [http.DefaultClient].
	HTTP *http.Client
}

// Call runs the operation on the client's server.
func (op Operation[I, O]) Call(ctx context.Context, c *Client, in I) (out O, err error) {
	raw, err := c.Do(ctx, op.Contract, in, nil)
	if err == nil {
		err = Unmarshal(raw, &out)
	}
	return out, err
}

// Call runs the stream on the client's server and passes each value to emit.
func (op Stream[I, O]) Call(ctx context.Context, c *Client, in I, emit func(O) error) error {
	_, err := c.Do(ctx, op.Contract, in, func(raw json.RawMessage) error {
		var value O
		if err := Unmarshal(raw, &value); err != nil {
			return err
		}
		return emit(value)
	})
	return err
}

// Do runs any operation with an input that encodes to a JSON object, and
// returns its output. For a stream that is the last value, and emit, if not
// nil, sees every one. A feed that breaks off is resumed.
func (c *Client) Do(ctx context.Context, op *Contract, input any, emit func(json.RawMessage) error) (json.RawMessage, error) {
	target, body, err := encodeRequest(op, input)
	if err != nil {
		return nil, err
	}
	send := func(lastEventID string) (*http.Response, error) { return c.send(ctx, op, target, body, lastEventID) }
	if op.Streams {
		return receiveStream(ctx, op, send, emit)
	}
	response, err := send("")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	output, err := io.ReadAll(response.Body)
	return bytes.TrimSpace(output), err
}

func (c *Client) send(ctx context.Context, op *Contract, target string, body []byte, lastEventID string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, op.Method, strings.TrimRight(c.URL, "/")+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	set := func(header, value string, wanted bool) {
		if wanted {
			request.Header.Set(header, value)
		}
	}
	accept := "application/json"
	if op.Streams {
		accept = "text/event-stream"
	}
	set("Accept", accept, true)
	set("Authorization", "Bearer "+c.Token, c.Token != "")
	set("Content-Type", "application/json", op.HasBody())
	set("Idempotency-Key", c.IdempotencyKey, c.IdempotencyKey != "")
	set("Last-Event-ID", lastEventID, lastEventID != "")
	// Hear a refusal before uploading, rather than a broken pipe after.
	set("Expect", "100-continue", len(body) > 256<<10)

	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < 300 && strings.HasPrefix(response.Header.Get("Content-Type"), accept) {
		return response, nil
	}
	defer response.Body.Close()
	var problem Error
	data, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // A short read fails to decode.
	if Unmarshal(data, &problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and not as hookcell's API does", request.URL.Redacted(), response.Status)
	}
	return nil, &problem
}

// encodeRequest spreads the input's fields over the path, the query and the body.
func encodeRequest(op *Contract, input any) (target string, body []byte, err error) {
	body, err = Marshal(input)
	if err != nil || op.HasBody() && len(op.PathParams()) == 0 {
		return op.Path, body, err
	}
	var fields map[string]json.RawMessage
	if err := Unmarshal(body, &fields); err != nil {
		return "", nil, ErrInvalid.With("the input must be a JSON object")
	}
	target = op.Path
	for _, name := range op.PathParams() {
		value := paramText(fields[name])
		if value == "" {
			return "", nil, ErrInvalid.With("%s is required", name)
		}
		target = strings.Replace(target, "{"+name+"}", url.PathEscape(value), 1)
		delete(fields, name)
	}
	if op.HasBody() {
		body, err = Marshal(fields)
		return target, body, err
	}
	query := url.Values{}
	for name, value := range fields {
		var items []json.RawMessage
		if Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			query.Add(name, paramText(item))
		}
	}
	return strings.TrimSuffix(target+"?"+query.Encode(), "?"), nil, nil
}

// paramText writes a string without its quotes, and anything else as JSON.
func paramText(value json.RawMessage) string {
	var text string
	if Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
