// Package jira verifies Jira Cloud's admin webhooks.
package jira

import (
	"net/http"

	"github.com/hookcell/hookcell/adapters"
)

// New returns the adapter.
func New() adapters.Adapter {
	return &adapters.Spec{
		Name:       "Jira",
		Status:     http.StatusOK,
		Scheme:     adapters.HMAC{Header: adapters.Header{"X-Hub-Signature"}, Prefix: "sha256="}.Scheme(),
		DeliveryID: adapters.Field{Header: adapters.Header{"X-Atlassian-Webhook-Identifier"}},
		Event:      adapters.Field{Pointers: []string{"/webhookEvent"}},
	}
}
