// Package adapters authenticates a provider's webhook request and names its
// delivery and event. It does no I/O and leaves the payload's JSON for the
// caller to validate.
//
// Each sub-package describes one provider, most of them as a [Spec].
package adapters

import (
	"fmt"
	"net/http"
	"time"
)

// Adapter speaks one provider's webhook protocol. It is safe for concurrent
// use. Every error of CheckContentType and Verify is an [*Error].
type Adapter interface {
	// Provider is the name that error texts use, such as "GitHub".
	Provider() string
	// SuccessStatus is the HTTP status the provider takes as "delivered".
	SuccessStatus() int
	// CheckContentType lets a request be refused before its body is read.
	CheckContentType(contentType string) error
	// Verify checks the headers, then that there is a secret, then the
	// signature, and only then looks into the body.
	Verify(Request) (Verified, error)
	// Sign makes the request the provider would send for a message.
	Sign(Message) (http.Header, []byte, error)
}

// Request is a webhook request whose body has been read.
type Request struct {
	Header http.Header
	// Body is exactly what was sent.
	Body []byte
	// Secrets are all valid, which lets one be rotated without a gap.
	Secrets [][]byte
	Now     time.Time
}

// Verified is an authentic delivery, or a handshake.
type Verified struct {
	// DeliveryID is the provider's, or a new UUID where it sent none.
	DeliveryID string
	Event      string
	// Payload should be a JSON object. It may share memory with the request's body.
	Payload []byte
	// Response, when set, is to be sent at once, and there is no delivery.
	Response *Response
}

// Response is a plain-text answer to a handshake.
type Response struct {
	Status int
	Text   string
}

// Message is an event to be signed. Where a provider carries the id or the
// event name in the payload, the payload's own values stand.
type Message struct {
	DeliveryID string
	Event      string
	Payload    []byte
	Secret     []byte
	Now        time.Time
}

// Error is a refusal. Its text is safe to send and to log: it never quotes the
// request.
type Error struct {
	Status int
	Text   string
}

func (e *Error) Error() string { return e.Text }

// BadRequest returns a refusal with status 400.
func BadRequest(format string, args ...any) *Error {
	return &Error{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

var (
	errContentType = &Error{http.StatusUnsupportedMediaType, "content type must be application/json"}
	errSignature   = &Error{http.StatusUnauthorized, "invalid webhook signature"}
	errToken       = &Error{http.StatusUnauthorized, "invalid webhook token"}
	errTimestamp   = &Error{http.StatusUnauthorized, "webhook timestamp is missing or outside the allowed window"}
	errSyntax      = BadRequest("request body is not valid JSON")
)
