package cli

import (
	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/internal/mcpserver"
)

func init() { local("", newMCP) }

func newMCP(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "mcp", Short: "Serve MCP on stdio, for an agent on this machine", Args: cobra.NoArgs,
		Long: "Serve MCP on stdin and stdout, and pass each tool call on to the server.\n\n" +
			"The agent can do whatever the token can, so set HOOKCELL_TOKEN to one with few scopes.",
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			return mcpserver.ServeStdio(command.Context(), *client, a.contracts, a.stdin, a.stdout)
		},
	}
}
