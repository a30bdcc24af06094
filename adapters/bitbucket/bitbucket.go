// Package bitbucket verifies webhooks from Bitbucket Cloud.
package bitbucket

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter.
func New() adapters.Adapter {
	event := adapters.Header{"X-Event-Key"}
	return &adapters.Spec{
		Name:       "Bitbucket",
		Scheme:     adapters.HMAC{Header: adapters.Header{"X-Hub-Signature"}, Prefix: "sha256="}.Scheme(),
		Required:   []adapters.Header{event},
		DeliveryID: adapters.Field{Header: adapters.Header{"X-Request-Uuid"}},
		Event:      adapters.Field{Header: event},
	}
}
