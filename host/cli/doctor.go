package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/internal/doctor"
)

func init() { local("", newDoctor) }

func newDoctor(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the config, secrets, confinement and agents", Args: cobra.NoArgs,
		Long: "Check the config, secrets, repositories and confinement, and that each preset's agent starts.\n\n" +
			"Run it as the server's user, with the server's environment. It sends no prompt, changes\n" +
			"nothing, and exits with 1 if a check fails.",
		RunE: func(command *cobra.Command, _ []string) error {
			var findings []doctor.Finding
			report := func(f doctor.Finding) {
				findings = append(findings, f)
				if !a.json {
					fmt.Fprintf(printable{a.stdout}, "%-8s %-22s %s\n", f.Status, f.Check, strings.ReplaceAll(f.Detail, "\n", "\n\t"))
				}
			}
			if c, err := a.loadConfig(nil); err != nil {
				report(doctor.Finding{Check: "config", Status: doctor.Failed, Detail: err.Error()})
			} else if err := doctor.Examine(command.Context(), c, report); err != nil {
				return err
			}
			healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed })
			if a.json {
				if err := writeJSON(a.stdout, map[string]any{"ok": healthy, "findings": findings}); err != nil {
					return err
				}
			}
			if !healthy {
				return exitFailed
			}
			return nil
		},
	}
}
