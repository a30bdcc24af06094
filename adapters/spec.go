package adapters

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"uuid"
)

// Spec is an [Adapter] made from a description of the provider.
type Spec struct {
	// Name is the provider's name.
	Name string
	// Status defaults to 202.
	Status int
	Scheme Scheme
	// Required are the headers, beyond the scheme's own, that every request has.
	Required []Header
	// DeliveryID falls back to a new UUID.
	DeliveryID Field
	// Event falls back to DefaultEvent; with neither, the request is refused.
	Event        Field
	DefaultEvent string
	// Form turns a form body into the payload. If it is nil, forms are refused.
	Form func(url.Values) ([]byte, error)
	// SignsDecodedForm says the signature covers what Form returns, not the body.
	SignsDecodedForm bool
}

// Scheme is a way to prove that a request's sender knows a secret.
type Scheme interface {
	// Required lists the headers that must each have one value before Check runs.
	Required() []Header
	// Check accepts a request made with any of its secrets.
	Check(Request) error
	// Sign adds the proof to the header, which already holds the delivery id.
	Sign(http.Header, Message) error
}

// Provider implements [Adapter].
func (s *Spec) Provider() string { return s.Name }

// SuccessStatus implements [Adapter].
func (s *Spec) SuccessStatus() int { return cmp.Or(s.Status, http.StatusAccepted) }

// CheckContentType implements [Adapter].
func (s *Spec) CheckContentType(contentType string) error {
	if isMediaType(contentType, jsonType) || s.Form != nil && isMediaType(contentType, formType) {
		return nil
	}
	return errContentType
}

// Verify implements [Adapter].
func (s *Spec) Verify(r Request) (Verified, error) {
	if err := cmp.Or(requireHeaders(r.Header, s.Scheme.Required()), requireHeaders(r.Header, s.Required)); err != nil {
		return Verified{}, err
	}
	if !slices.ContainsFunc(r.Secrets, func(secret []byte) bool { return len(secret) > 0 }) {
		return Verified{}, &Error{http.StatusServiceUnavailable, s.Name + " webhook secret is unavailable"}
	}
	payload, err := s.authenticPayload(r)
	if err != nil {
		return Verified{}, err
	}
	return s.identify(r.Header, bytes.TrimPrefix(payload, byteOrderMark))
}

var byteOrderMark = []byte("\uFEFF")

func (s *Spec) authenticPayload(r Request) (payload []byte, err error) {
	if s.Form == nil || !IsForm(r.Header) {
		return r.Body, s.Scheme.Check(r)
	}
	if s.SignsDecodedForm {
		if r.Body, err = s.decodeForm(r.Body); err != nil {
			return nil, err
		}
		return r.Body, s.Scheme.Check(r)
	}
	if err := s.Scheme.Check(r); err != nil {
		return nil, err
	}
	return s.decodeForm(r.Body)
}

func (s *Spec) decodeForm(body []byte) ([]byte, error) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, BadRequest("request body is not a valid form")
	}
	return s.Form(form)
}

// PayloadField is the [Spec.Form] of providers that send their JSON as the
// form's "payload" field.
func PayloadField(form url.Values) ([]byte, error) {
	if len(form["payload"]) != 1 {
		return nil, BadRequest("form body must have one payload field")
	}
	return []byte(form.Get("payload")), nil
}

func (s *Spec) identify(header http.Header, payload []byte) (Verified, error) {
	id, err := s.read(s.DeliveryID, "delivery id", header, payload)
	if err != nil {
		return Verified{}, err
	}
	if id == "" {
		id = uuid.New().String()
	}
	event, err := s.read(s.Event, "event name", header, payload)
	if err != nil {
		return Verified{}, err
	}
	if event = cmp.Or(event, s.DefaultEvent); event == "" {
		return Verified{}, BadRequest("%s webhook payload has no event name at %s", s.Name, strings.Join(s.Event.Pointers, " or "))
	}
	return Verified{DeliveryID: id, Event: event, Payload: payload}, nil
}

// Sign implements [Adapter].
func (s *Spec) Sign(m Message) (http.Header, []byte, error) {
	header := http.Header{"Content-Type": {jsonType}}
	s.DeliveryID.Header.set(header, cmp.Or(m.DeliveryID, uuid.New().String()))
	s.Event.Header.set(header, m.Event)
	if err := s.Scheme.Sign(header, m); err != nil {
		return nil, nil, err
	}
	return header, m.Payload, nil
}
