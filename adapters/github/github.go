// Package github verifies webhooks from GitHub and GitHub Enterprise.
package github

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter. It never parses the payload.
func New() adapters.Adapter {
	delivery, event := adapters.Header{"X-Github-Delivery"}, adapters.Header{"X-Github-Event"}
	return &adapters.Spec{
		Name:       "GitHub",
		Scheme:     adapters.HMAC{Header: adapters.Header{"X-Hub-Signature-256"}, Prefix: "sha256="}.Scheme(),
		Required:   []adapters.Header{delivery, event},
		DeliveryID: adapters.Field{Header: delivery},
		Event:      adapters.Field{Header: event},
		Form:       adapters.PayloadField,
	}
}
