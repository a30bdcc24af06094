// Package gitea verifies webhooks from Gitea and Forgejo.
package gitea

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter. It ignores the GitHub headers that both also send.
func New() adapters.Adapter {
	event := header("Event")
	return &adapters.Spec{
		Name:             "Gitea",
		Scheme:           adapters.HMAC{Header: header("Signature")}.Scheme(),
		Required:         []adapters.Header{event},
		DeliveryID:       adapters.Field{Header: header("Delivery")},
		Event:            adapters.Field{Header: event},
		Form:             adapters.PayloadField,
		SignsDecodedForm: true,
	}
}

func header(name string) adapters.Header {
	return adapters.Header{"X-Gitea-" + name, "X-Forgejo-" + name}
}
