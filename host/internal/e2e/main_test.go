// Package e2e tests the built binary as its users meet it.
package e2e

import (
	"testing"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }
