// Package alertmanager verifies notifications from Prometheus Alertmanager.
package alertmanager

import "github.com/hookcell/hookcell/adapters"

// New returns the adapter. The event is "firing" or "resolved". Alertmanager
// sends no delivery id, so each repeat of a notification is a new delivery.
func New() adapters.Adapter {
	return &adapters.Spec{
		Name:   "Alertmanager",
		Scheme: adapters.Bearer,
		Event:  adapters.Field{Pointers: []string{"/status"}},
	}
}
