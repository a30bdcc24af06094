package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/rulefile"
)

func init() { local("rules", newRulesApply) }

// ruleApply is one use of "rules apply".
type ruleApply struct {
	*app
	file                     string
	dryRun, prune, confirmed bool
}

func newRulesApply(a *app) *cobra.Command {
	r := ruleApply{app: a}
	command := &cobra.Command{
		Use: "apply", Short: "Make the server's rules match a file",
		Long: "Make the server's rules match a file: modules, filters, configs, grants, limits and statuses.\n\n" +
			"It changes only what differs, so after an error it can simply be run again.",
		Example: "  hookcell rules apply -f rules.yaml --dry-run",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return r.run(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVarP(&r.file, "file", "f", "rules.yaml", "The `file` that lists the rules")
	flags.BoolVar(&r.dryRun, "dry-run", false, "Show the changes without making them")
	flags.BoolVar(&r.prune, "prune", false, "Remove the rules that the file does not list")
	flags.BoolVarP(&r.confirmed, "yes", "y", false, "Confirm that removing a rule cannot be undone")
	return command
}

func (r *ruleApply) run(ctx context.Context) error {
	rules, err := r.read(ctx)
	if err != nil {
		return err
	}
	client, err := r.client()
	if err != nil {
		return err
	}
	changes, err := rulefile.Plan(ctx, client, rules, r.prune)
	if err != nil {
		return err
	}
	if r.dryRun {
		return r.show(changes)
	}
	if i := slices.IndexFunc(changes, func(c rulefile.Change) bool { return c.Action == rulefile.Remove }); i >= 0 && !r.confirmed {
		return api.ErrUnconfirmed.With("removing rule %q cannot be undone", changes[i].ID).Suggest("Add --yes to go ahead, or --dry-run to see every change.")
	}
	for i, change := range changes {
		if err := change.Apply(ctx, client); err != nil {
			if i > 0 {
				_ = r.show(changes[:i]) // The failure matters more than this report of what came before.
			}
			return fmt.Errorf("%s rule %q: %w", change.Action, change.ID, err)
		}
	}
	return r.show(changes)
}

// read has every module at hand before anything changes.
func (r *ruleApply) read(ctx context.Context) ([]rulefile.Rule, error) {
	rules, err := rulefile.Read(r.file)
	if err != nil {
		return nil, api.ErrInvalid.With("%v", err)
	}
	modules := map[string][]byte{}
	for i, rule := range rules {
		if modules[rule.Module] == nil {
			if modules[rule.Module], err = r.readModule(ctx, rule.Module); err != nil {
				return nil, fmt.Errorf("rule %q: %w", rule.ID, err)
			}
		}
		rules[i].Wasm = modules[rule.Module]
	}
	return rules, nil
}

func (r *ruleApply) show(changes []rulefile.Change) error {
	if r.json {
		return r.print(api.Page[rulefile.Change]{Items: changes})
	}
	return writeTable(printable{r.stdout}, changes)
}
