// Package stripe verifies webhooks from Stripe.
package stripe

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter. The key is the whole "whsec_…" text, not decoded.
func New() adapters.Adapter {
	return &adapters.Spec{
		Name: "Stripe",
		Scheme: adapters.HMAC{
			Header:          adapters.Header{"Stripe-Signature"},
			Prefix:          "v1=",
			Separator:       ",",
			Preamble:        "{timestamp}.",
			TimestampPrefix: "t=",
		}.Scheme(),
		DeliveryID: adapters.Field{Pointers: []string{"/id"}},
		Event:      adapters.Field{Pointers: []string{"/type"}},
	}
}
