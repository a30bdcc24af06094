package node

import (
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/capability"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

func (n *Node) openCapabilities() (_ func(ruleID string, grants api.Grants) sandbox.Capabilities, err error) {
	if n.capabilities, err = capability.New(n.db, n.config.Capabilities, n.log); err != nil {
		return nil, err
	}
	for _, credential := range n.config.Capabilities.HTTP.Credentials {
		n.secrets.Watch(credential.Secret().Values)
	}
	for name, f := range n.accounts.Capabilities() {
		n.capabilities.Add(name, f)
	}
	n.background(n.capabilities.Run)
	return func(ruleID string, grants api.Grants) sandbox.Capabilities {
		return n.capabilities.For(ruleID, grants.Capabilities, grants.Hosts)
	}, nil
}

func (n *Node) checkCapabilityGrants(grants api.Grants) error {
	return n.capabilities.CheckGrants(grants.Capabilities, grants.Hosts)
}
