package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/signin"
)

func init() { local("", newConsole) }

// consoleLink is the output of console.
type consoleLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
}

func newConsole(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "console", Short: "Print a one-time link that signs a browser in to the console", Args: cobra.NoArgs,
		Long: api.ConsoleLink.Summary + ".\n\n" + api.ConsoleLink.Description,
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			made, err := api.ConsoleLink.Call(command.Context(), client, api.None{})
			if err != nil {
				return err
			}
			link := consoleLink{URL: made.URL(client.URL), ExpiresAt: made.ExpiresAt}
			if a.json {
				return a.print(link)
			}
			fmt.Fprintf(a.stderr, "Open this link within %.0f minutes. It works once.\n", signin.LinkLifetime.Minutes())
			_, err = fmt.Fprintln(printable{a.stdout}, link.URL)
			return err
		},
	}
}
