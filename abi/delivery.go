package abi

import "encoding/json"

// Delivery is one authenticated event. With the rule's config added as
// "config", its JSON form is the document a rule reads.
type Delivery struct {
	// Kind names the provider, such as "github". It selects the rules to run.
	Kind string `json:"kind"`
	// Source names the configured endpoint that took the delivery.
	Source string `json:"source"`
	// DeliveryID is the provider's id, which a retry repeats.
	DeliveryID string `json:"deliveryId"`
	// ReceivedAt is in Unix milliseconds.
	ReceivedAt int64 `json:"receivedAt"`
	Event      Event `json:"event"`
}

// Event is what the provider said happened.
type Event struct {
	Name string `json:"name"`
	// Payload is the provider's JSON, byte for byte.
	Payload json.RawMessage `json:"payload"`
}
