// Package sentry verifies webhooks from Sentry's integration platform.
package sentry

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter. Sentry does not sign its timestamp, so checking it
// would prove nothing.
func New() adapters.Adapter {
	resource := adapters.Header{"Sentry-Hook-Resource"}
	return &adapters.Spec{
		Name:       "Sentry",
		Scheme:     adapters.HMAC{Header: adapters.Header{"Sentry-Hook-Signature"}}.Scheme(),
		Required:   []adapters.Header{resource},
		DeliveryID: adapters.Field{Header: adapters.Header{"Request-Id"}},
		Event:      adapters.Field{Header: resource},
	}
}
