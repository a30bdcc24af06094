// Package remote calls a provider's JSON API, and tells a failure that will
// pass from one that will not.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	callTimeout      = 30 * time.Second
	maxResponseBytes = 32 << 20
)

// Client calls one API. After a rate limit it sends nothing until the limit
// lifts. It is safe for concurrent use.
type Client struct {
	base    string
	http    *http.Client
	limited atomic.Pointer[Error]
}

// New returns a client for the paths under base. A nil transport is the default one.
func New(base string, transport http.RoundTripper) *Client {
	return &Client{base: base, http: &http.Client{
		Transport: transport,
		Timeout:   callTimeout,
		// A redirect would take the credential or the text somewhere the operator did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// CheckURL names what is wrong with an address from the config.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return errors.New("url must be an https or http address without a user or password")
	}
	return nil
}

// Call is one request.
type Call struct {
	Method, Path string
	Header       http.Header
	// In is sent as JSON, or as it is if it is a []byte.
	In any
	// Out, unless nil, receives the JSON answer.
	Out any
}

// Do makes the call and returns the answer's header. A failure of the network
// or the server is an [*Error].
func (c *Client) Do(ctx context.Context, call Call) (http.Header, error) {
	if limited := c.limited.Load(); limited != nil && time.Now().Before(limited.RetryAt) {
		return nil, limited
	}
	request, err := c.request(ctx, call)
	if err != nil {
		return nil, err
	}
	path, _, _ := strings.Cut(call.Path, "?")
	what := strings.TrimSpace(call.Method + " " + path)

	response, err := c.http.Do(request)
	if err != nil {
		// The wrapper quotes the whole address, which may hold a secret.
		return nil, Transient("%s: %v", what, errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, Transient("%s: read the answer: %v", what, err)
	case response.StatusCode/100 != 2:
		failure, rateLimited := refusal(what, response, body)
		if rateLimited {
			c.limited.Store(failure)
		}
		return nil, failure
	case call.Out == nil:
	case len(body) > maxResponseBytes:
		return nil, &Error{Text: fmt.Sprintf("%s: the answer is larger than %d MiB", what, maxResponseBytes>>20)}
	case json.Unmarshal(body, call.Out) != nil:
		return nil, &Error{Text: what + ": the answer is not the JSON expected: check the account's url"}
	}
	return response.Header, nil
}

func (c *Client) request(ctx context.Context, call Call) (*http.Request, error) {
	body, raw := call.In.([]byte)
	if !raw && call.In != nil {
		var err error
		if body, err = json.Marshal(call.In); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, c.base+call.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "hookcell")
	if body != nil {
		request.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	maps.Copy(request.Header, call.Header)
	return request, nil
}
