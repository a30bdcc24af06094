// Package ingress is the listener that faces the internet. It reads a bounded
// body, has the source's adapter authenticate it, checks its JSON and hands it on.
package ingress

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/go-hclog"
	"github.com/julienschmidt/httprouter"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sources"
)

// lingerTime is how long a refused sender may go on sending.
const lingerTime = 5 * time.Second

var (
	errNoRoute     = &adapters.Error{Status: http.StatusNotFound, Text: "not found"}
	errMethod      = &adapters.Error{Status: http.StatusMethodNotAllowed, Text: "method not allowed"}
	errTooLarge    = &adapters.Error{Status: http.StatusRequestEntityTooLarge, Text: "request body is too large"}
	errAborted     = adapters.BadRequest("request body was aborted")
	errEncoding    = adapters.BadRequest("request body is not valid UTF-8")
	errSyntax      = adapters.BadRequest("request body is not valid JSON")
	errRuntime     = &adapters.Error{Status: http.StatusServiceUnavailable, Text: "webhook runtime is unavailable"}
	errUnavailable = &adapters.Error{Status: http.StatusServiceUnavailable, Text: "webhook ingress is unavailable"}
)

// literal hides the characters that httprouter would read as wildcards.
var literal = strings.NewReplacer("%", "%25", ":", "%3A", "*", "%2A")

// Accept takes an authentic delivery, and returns nil once it may be
// acknowledged. Whatever it returns, it calls release when it is done with the
// document.
type Accept func(doc *document.Document, release func()) error

// Ingress serves the webhook routes and nothing else.
type Ingress struct {
	accept Accept
	bodies *bodies
	log    hclog.Logger
	router atomic.Pointer[httprouter.Router]

	mu     sync.Mutex
	routes []*route
}

// New returns an ingress with no sources. Bodies that find no room in memory
// wait in unnamed files under spoolFolder.
func New(accept Accept, spoolFolder string, log hclog.Logger) *Ingress {
	in := &Ingress{accept: accept, bodies: newBodies(spoolFolder), log: log}
	in.router.Store(httprouter.New())
	return in
}

// SetSources replaces the routes. Requests under way finish on the old ones.
func (in *Ingress) SetSources(configs []sources.Config) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	router, routes := httprouter.New(), make([]*route, len(configs))
	for i, config := range configs {
		r, err := newRoute(config, in.routes)
		if err != nil {
			return err
		}
		if len(r.secret.Values()) == 0 {
			in.log.Warn("source has no secret and will answer 503", "source", config.Source, "secretEnv", config.SecretEnv, "secretFile", config.SecretFile)
		}
		routes[i] = r
		router.POST(literal.Replace(config.Path), func(w http.ResponseWriter, req *http.Request, _ httprouter.Params) {
			in.serve(r, w, req)
		})
	}
	in.routes = routes
	in.router.Store(router)
	return nil
}

func (in *Ingress) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	// Looking up by hand leaves out the router's redirects and its own 405.
	handle, _, _ := in.router.Load().Lookup(http.MethodPost, literal.Replace(req.URL.Path))
	if handle == nil {
		refuseUnread(w, req, errNoRoute)
		return
	}
	handle(w, req, nil)
}

func (in *Ingress) serve(r *route, w http.ResponseWriter, req *http.Request) {
	body, err := in.receive(r, w, req)
	if err != nil {
		refuseUnread(w, req, in.refusal(r, err))
		return
	}
	defer body.uncharge()
	switch handshake, err := in.deliver(r, req.Header, body); {
	case err != nil:
		refusal := in.refusal(r, err)
		writeText(w, refusal.Status, refusal.Text)
	case handshake != nil:
		writeText(w, handshake.Status, handshake.Text)
	default:
		r.accepted.Add(1)
		w.WriteHeader(r.adapter.SuccessStatus())
	}
}

func (in *Ingress) receive(r *route, w http.ResponseWriter, req *http.Request) (body, error) {
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return body{}, errMethod
	}
	if err := r.adapter.CheckContentType(req.Header.Get("Content-Type")); err != nil {
		return body{}, err
	}
	return in.bodies.read(req, r.limit)
}

// deliver takes over the body's buffer.
func (in *Ingress) deliver(r *route, header http.Header, body body) (handshake *adapters.Response, err error) {
	now := time.Now()
	verified, payload, err := r.authenticate(adapters.Request{Header: header, Body: *body.buffer, Secrets: r.secret.Values(), Now: now})
	if payload == nil {
		recycle(body.buffer)
		return verified.Response, err
	}
	doc := document.New(abi.Delivery{
		Kind: r.config.Kind, Source: r.config.Source, DeliveryID: verified.DeliveryID, ReceivedAt: now.UnixMilli(),
		Event: abi.Event{Name: verified.Event, Payload: verified.Payload},
	}, payload)
	err = in.accept(doc, func() {
		payload.Release()
		recycle(body.buffer)
	})
	if err != nil {
		if r.mayWarn() {
			in.log.Warn("dispatch unavailable", "source", r.config.Source, "error", err)
		}
		return nil, errRuntime
	}
	return nil, nil
}

// authenticate returns no payload for a handshake or with an error.
func (r *route) authenticate(req adapters.Request) (adapters.Verified, *document.Payload, error) {
	if !utf8.Valid(req.Body) {
		return adapters.Verified{}, nil, errEncoding
	}
	verified, err := r.adapter.Verify(req)
	if err != nil || verified.Response != nil {
		return verified, nil, err
	}
	payload, err := document.Parse(verified.Payload)
	isObject := bytes.HasPrefix(bytes.TrimLeft(verified.Payload, " \t\r\n"), []byte("{"))
	switch {
	case err == nil && isObject:
		return verified, payload, nil
	case errors.Is(err, document.ErrInvalidUTF8):
		err = errEncoding
	case errors.Is(err, document.ErrSyntax):
		err = errSyntax
	case !isObject:
		err = adapters.BadRequest("%s webhook payload must be a JSON object", r.adapter.Provider())
	case errors.Is(err, document.ErrNotLossless):
		err = adapters.BadRequest("%s webhook payload is not lossless JSON", r.adapter.Provider())
	case errors.Is(err, document.ErrTooDeep):
		err = adapters.BadRequest("%s webhook payload is %v", r.adapter.Provider(), document.ErrTooDeep)
	}
	return verified, nil, err
}

// refusal counts an error and returns what the sender may be told of it.
func (in *Ingress) refusal(r *route, err error) *adapters.Error {
	refusal, known := errors.AsType[*adapters.Error](err)
	if !known {
		refusal = errUnavailable
		if r.mayWarn() {
			in.log.Warn("request failed", "source", r.config.Source, "error", err)
		}
	}
	r.countRefusal(refusal)
	return refusal
}

func writeText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

// refuseUnread answers at once, then discards the rest of the body: closing on
// unread bytes resets the connection, and the sender would lose the answer.
func refuseUnread(w http.ResponseWriter, req *http.Request, refusal *adapters.Error) {
	if req.ContentLength == 0 {
		writeText(w, refusal.Status, refusal.Text)
		return
	}
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	writeText(w, refusal.Status, refusal.Text)
	if refusal != errAborted && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, req.Body)
	}
}
