// Package gitlab verifies webhooks from GitLab.
package gitlab

import (
	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
)

// New returns the adapter for a hook with a secret token.
func New() adapters.Adapter {
	return spec(adapters.Token{Header: adapters.Header{"X-Gitlab-Token"}})
}

// NewSigned returns the adapter for a hook with a signing token.
func NewSigned() adapters.Adapter { return spec(standardwebhooks.Scheme()) }

func spec(scheme adapters.Scheme) adapters.Adapter {
	event := adapters.Header{"X-Gitlab-Event"}
	return &adapters.Spec{
		Name:     "GitLab",
		Scheme:   scheme,
		Required: []adapters.Header{event},
		// Not X-Gitlab-Event-UUID: a chain of distinct events shares that.
		DeliveryID: adapters.Field{Header: adapters.Header{"Webhook-Id", "Idempotency-Key"}},
		Event:      adapters.Field{Header: event},
	}
}
