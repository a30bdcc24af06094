package node

import (
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

func (n *Node) openCapabilities() (func(ruleID string, grants api.Grants) sandbox.Capabilities, error) {
	return func(string, api.Grants) sandbox.Capabilities { return nil }, nil
}

func (n *Node) checkCapabilityGrants(api.Grants) error { return nil }
