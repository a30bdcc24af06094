package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
)

func init() { local("", newVersion) }

func newVersion(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this program's version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return a.print(map[string]string{"version": api.Version(), "go": runtime.Version(), "platform": platform})
			}
			_, err := fmt.Fprintf(a.stdout, "hookcell %s (%s, %s)\n", api.Version(), runtime.Version(), platform)
			return err
		},
	}
}
