// Package pagerduty verifies PagerDuty's v3 webhooks.
package pagerduty

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter. The delivery id is the event's, which is signed,
// while the X-Webhook-Id header is not.
func New() adapters.Adapter {
	return &adapters.Spec{
		Name:       "PagerDuty",
		Scheme:     adapters.HMAC{Header: adapters.Header{"X-Pagerduty-Signature"}, Prefix: "v1=", Separator: ","}.Scheme(),
		DeliveryID: adapters.Field{Pointers: []string{"/event/id"}},
		Event:      adapters.Field{Pointers: []string{"/event/event_type"}},
	}
}
