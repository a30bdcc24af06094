// Package generic verifies senders that have no adapter of their own, such as
// Grafana or a CI job, by an HMAC or a token.
package generic

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hookcell/hookcell/adapters"
)

// Options describes the sender. The zero value checks a signature made like
// GitHub's. No options give an adapter that checks nothing.
type Options struct {
	// Scheme is "hmac", the default, or "bearer".
	Scheme string
	// Header holds the signature or token, after Prefix. The defaults are
	// "X-Hub-Signature-256: sha256=" and "Authorization: Bearer ".
	Header string
	Prefix string
	// Encoding of a signature is "hex", the default, or "base64".
	Encoding string
	// TimestampHeader holds Unix seconds. With it, "<timestamp>:<body>" is signed.
	TimestampHeader string
	Tolerance       time.Duration
	// Event and DeliveryID are each a header's name or a JSON pointer. They
	// default to the headers X-Event and X-Delivery-Id.
	Event      string
	DeliveryID string
}

var headerName = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]+$")

// New returns the adapter, or an error that names the faulty option.
func New(o Options) (adapters.Adapter, error) {
	scheme, schemeErr := o.scheme()
	event, eventErr := field("event", cmp.Or(o.Event, "X-Event"))
	id, idErr := field("deliveryId", cmp.Or(o.DeliveryID, "X-Delivery-Id"))
	if err := cmp.Or(schemeErr, eventErr, idErr); err != nil {
		return nil, err
	}
	return &adapters.Spec{Name: "Generic", Scheme: scheme, DeliveryID: id, Event: event, DefaultEvent: "webhook"}, nil
}

func (o Options) scheme() (adapters.Scheme, error) {
	header, headerErr := optionalHeader("header", o.Header)
	timestamp, timestampErr := optionalHeader("timestampHeader", o.TimestampHeader)
	switch {
	case headerErr != nil || timestampErr != nil:
		return nil, cmp.Or(headerErr, timestampErr)
	case header == nil && o.Prefix != "":
		return nil, errors.New("prefix needs header")
	case timestamp == nil && o.Tolerance != 0:
		return nil, errors.New("tolerance needs timestampHeader")
	}

	switch o.Scheme {
	case "bearer":
		if o.Encoding != "" || timestamp != nil {
			return nil, errors.New("encoding and timestampHeader need scheme hmac")
		}
		if header == nil {
			return adapters.Bearer, nil
		}
		return adapters.Token{Header: header, Prefix: o.Prefix}, nil
	case "", "hmac":
		if o.Encoding != "" && o.Encoding != "hex" && o.Encoding != "base64" {
			return nil, fmt.Errorf("encoding must be hex or base64, got %q", o.Encoding)
		}
		mac := adapters.HMAC{Header: header, Prefix: o.Prefix, Base64: o.Encoding == "base64", Timestamp: timestamp, Tolerance: o.Tolerance}
		if header == nil {
			mac.Header, mac.Prefix = adapters.Header{"X-Hub-Signature-256"}, "sha256="
		}
		if timestamp != nil {
			mac.Preamble = "{timestamp}:"
		}
		return mac.Scheme(), nil
	}
	return nil, fmt.Errorf("scheme must be hmac or bearer, got %q", o.Scheme)
}

func optionalHeader(option, name string) (adapters.Header, error) {
	if name == "" {
		return nil, nil
	}
	if !headerName.MatchString(name) {
		return nil, fmt.Errorf("%s must be a header name, got %q", option, name)
	}
	return adapters.Header{name}, nil
}

func field(option, place string) (adapters.Field, error) {
	switch {
	case headerName.MatchString(place):
		return adapters.Field{Header: adapters.Header{place}}, nil
	case strings.HasPrefix(place, "/") && jsontext.Pointer(place).IsValid():
		return adapters.Field{Pointers: []string{place}}, nil
	}
	return adapters.Field{}, fmt.Errorf("%s must be a header name or a JSON pointer, got %q", option, place)
}
