package node

import (
	"context"
	"path/filepath"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/reply"
	"github.com/hookcell/hookcell/host/internal/session"
)

func (n *Node) openSessions(context.Context) (err error) {
	c := n.config
	data, err := filepath.EvalSymlinks(c.Data)
	if err != nil {
		return err
	}
	if n.accounts, err = account.NewSet(c.Accounts, n.secrets); err != nil {
		return err
	}
	// A reply left over from before a restart may hold a key that no agent has been given since.
	for _, preset := range c.AgentPresets {
		n.secrets.Add(preset.Secrets()...)
	}
	queue, err := jobs.New(n.db, n.member.Name(), n.log)
	if err != nil {
		return err
	}
	checkouts := checkout.NewManager(checkout.Options{
		Dir: filepath.Join(data, "checkouts"), Repositories: c.Repositories, Credential: n.accounts.Credential, Secrets: n.secrets,
	})
	n.replies = reply.New(reply.Options{
		DB: n.db, Queue: queue, Accounts: n.accounts, Checkouts: checkouts, Repositories: c.Repositories,
		Destinations: c.Destinations, Limits: c.Limits.Threads, Secrets: n.secrets, Logger: n.log,
	})
	n.runner = agent.NewRunner(agent.Options{
		Homes: filepath.Join(data, "agents"), Private: c.PrivatePaths(), Workspaces: c.DefaultWorkspaceRoot(), Secrets: n.secrets,
	})
	n.sessions = session.New(session.Options{
		Config: sessionConfig(c), DB: n.db, Node: n.member, Jobs: queue, Runner: n.runner, Checkouts: checkouts,
		Hooks: n.replies.Hooks(), Logger: n.log,
	})
	n.pipeline.Add(n.sessions.Operations()...)
	n.pipeline.Add(n.replies.Operations()...)
	if !c.Ingress.Only {
		n.background(queue.Run)
		n.background(n.sessions.Run)
	}
	return nil
}
