// Package standardwebhooks verifies Standard Webhooks, which Svix also sends.
package standardwebhooks

import (
	"bytes"
	"encoding/base64"
	"errors"

	"github.com/hookcell/hookcell/adapters"
)

// New returns the adapter.
func New() adapters.Adapter {
	return &adapters.Spec{
		Name:         "Standard Webhooks",
		Scheme:       Scheme(),
		DeliveryID:   adapters.Field{Header: header("Id")},
		Event:        adapters.Field{Pointers: []string{"/type", "/event_type"}},
		DefaultEvent: "webhook",
	}
}

// Scheme returns the specification's symmetric signature, "v1".
func Scheme() adapters.Scheme {
	return adapters.HMAC{
		Header:    header("Signature"),
		Prefix:    "v1,",
		Separator: " ",
		Base64:    true,
		Key:       key,
		Preamble:  "{id}.{timestamp}.",
		ID:        header("Id"),
		Timestamp: header("Timestamp"),
	}.Scheme()
}

func header(name string) adapters.Header {
	return adapters.Header{"Webhook-" + name, "Svix-" + name}
}

func key(secret []byte) ([]byte, error) {
	encoded := bytes.TrimRight(bytes.TrimPrefix(secret, []byte("whsec_")), "=")
	key, err := base64.RawStdEncoding.AppendDecode(nil, encoded)
	if err != nil || len(key) == 0 {
		return nil, errors.New("webhook secret must be whsec_ followed by base64")
	}
	return key, nil
}
