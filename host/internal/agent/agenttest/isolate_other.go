//go:build !linux

package agenttest

import "testing"

// Isolate fails the test: only Linux has network namespaces.
func Isolate(t *testing.T, _ func(t *testing.T)) {
	t.Fatal("real agents run only in a Linux network namespace")
}
