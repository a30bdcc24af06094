package capability

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/secret"
)

const maxHeaderBytes = 64 << 10

var (
	methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	// reservedHeaders would change where a request goes or how it is framed, or
	// let an echoed credential come back in a form that cannot be recognised.
	reservedHeaders = []string{"Host", "Connection", "Upgrade", "Content-Length", "Transfer-Encoding", "Te", "Accept-Encoding", "Range"}
)

type httpRequest struct {
	URL     string            `json:"url"`
	Method  string            `json:"method"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	JSON    jsontext.Value    `json:"json"`
}

type httpResponse struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	// JSON is the body again, if that is JSON, so that pointers reach into it.
	JSON jsontext.Value `json:"json,omitzero"`
}

// web is what all rules' HTTP clients share.
type web struct {
	config      HTTPConfig
	credentials []credential
	secrets     redact.Secrets
}

type credential struct {
	origin         origin
	header, prefix string
	source         *secret.Source
}

// newWeb takes a valid config.
func newWeb(config HTTPConfig) *web {
	w := &web{config: config}
	for _, c := range config.Credentials {
		if c.Header == "" {
			c.Header, c.Prefix = "Authorization", cmp.Or(c.Prefix, "Bearer ")
		}
		origin, _ := parseOrigin(c.Host)
		source := c.Secret()
		w.secrets.Watch(source.Values)
		w.credentials = append(w.credentials, credential{origin, c.Header, c.Prefix, source})
	}
	return w
}

// client makes one rule's requests. Its connections are its own, since each was
// checked against this rule's list.
type client struct {
	*web
	allowed   allowList
	transport *http.Transport
}

func (w *web) client(hosts []string) *client {
	c := &client{web: w}
	for _, host := range hosts {
		_ = c.allowed.add(host) // A host that CheckGrants refuses allows nothing.
	}
	dialer := net.Dialer{Control: c.checkAddress}
	// There is no proxy, which would hide the address from the check.
	c.transport = &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    w.config.Timeout,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	return c
}

// checkAddress runs after the name is resolved, so DNS cannot change its answer later.
func (c *client) checkAddress(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !c.allowed.mayConnect(to) {
		return errors.New("the address is private, and the rule is granted neither it nor its network")
	}
	return nil
}

// RoundTrip checks each request, redirects included, and adds only the
// credentials of its own host.
func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	to := originOf(r.URL)
	if !slices.Contains(c.allowed.origins, to) {
		return nil, fmt.Errorf("the rule is not granted the host %s", to)
	}
	r = r.Clone(r.Context())
	for _, credential := range c.credentials {
		if credential.origin != to {
			continue
		}
		values := credential.source.Values()
		if len(values) == 0 {
			return nil, fmt.Errorf("the credential for %s is not set", to)
		}
		r.Header.Set(credential.header, credential.prefix+string(values[0]))
	}
	return c.transport.RoundTrip(r)
}

func (c *client) do(ctx context.Context, in httpRequest) (httpResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	out, err := c.exchange(ctx, in)
	switch wrapped, isWrapped := errors.AsType[*url.Error](err); {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, fmt.Errorf("the request took more than %s", c.config.Timeout)
	case isWrapped:
		err = wrapped.Err
	}
	return out, errors.New(c.secrets.Redact(err.Error()))
}

func (c *client) exchange(ctx context.Context, in httpRequest) (out httpResponse, err error) {
	request, err := in.build(ctx)
	if err != nil {
		return out, err
	}
	response, err := (&http.Client{Transport: c}).Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(c.config.ResponseSize)+1))
	if err != nil {
		return out, err
	}
	if len(body) > int(c.config.ResponseSize) {
		return out, fmt.Errorf("the response is larger than %s", c.config.ResponseSize)
	}
	out = httpResponse{Status: response.StatusCode, Headers: map[string]string{}, Body: c.secrets.Redact(string(body))}
	for name, values := range response.Header {
		// A cookie is a credential that the host's own may have earned.
		if name != "Set-Cookie" {
			out.Headers[strings.ToLower(name)] = c.secrets.Redact(strings.Join(values, ", "))
		}
	}
	if parsed, err := document.Parse([]byte(out.Body)); err == nil {
		out.JSON = parsed.Bytes()
		parsed.Release()
	}
	return out, nil
}

func (in httpRequest) build(ctx context.Context) (*http.Request, error) {
	method := cmp.Or(strings.ToUpper(in.Method), http.MethodGet)
	if !slices.Contains(methods, method) {
		return nil, fmt.Errorf("method must be one of %s", strings.Join(methods, ", "))
	}
	if in.Body != "" && in.JSON != nil {
		return nil, errors.New("give either body or json, not both")
	}
	r, err := http.NewRequestWithContext(ctx, method, in.URL, strings.NewReader(in.Body+string(in.JSON)))
	if err != nil || defaultPorts[r.URL.Scheme] == "" || r.URL.Host == "" {
		return nil, errors.New("url must be an absolute https or http URL")
	}
	r.Header.Set("User-Agent", "hookcell")
	if in.JSON != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	for name, value := range in.Headers {
		if slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)) {
			return nil, fmt.Errorf("a rule cannot set the header %s", name)
		}
		r.Header.Set(name, value)
	}
	return r, nil
}
