package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
)

// groups describes the commands that only hold others.
var groups = map[string]string{
	"audit":       "Read who changed what",
	"deliveries":  "Inspect and replay received webhooks",
	"entrypoints": "Publish rules for programs and agents to call",
	"rules":       "Write, test and manage rules",
	"sessions":    "Follow, approve and work on agent sessions",
	"sources":     "Inspect webhook sources",
	"tokens":      "Manage API tokens",
}

type localCommand struct {
	parent string
	build  func(*app) *cobra.Command
}

var localCommands []localCommand

// local adds a hand-written command under parent, which is empty for the top
// level. It replaces the projected command of the same name.
func local(parent string, build func(*app) *cobra.Command) {
	localCommands = append(localCommands, localCommand{parent, build})
}

func (a *app) commands() *cobra.Command {
	root := &cobra.Command{
		Use: "hookcell", Short: "Turn verified webhooks into AI agent sessions", Version: api.Version(),
		Long: "hookcell turns verified webhooks into AI agent sessions.\n\n" +
			"Commands talk to the server at HOOKCELL_URL with the token in HOOKCELL_TOKEN.\n" +
			"Without them, they find both in the data folder of a server on this machine.",
		SilenceErrors: true, SilenceUsage: true,
		// Before the command's name, --config is the server's even where a rule has one too.
		TraverseChildren: true,
	}
	holdOnly(root)
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "Print JSON, for scripts")
	flags.StringVar(&a.configFile, "config", "", "The server's configuration `file`")
	flags.StringVar(&a.data, "data", "", "The server's data `folder` (default ./data)")

	for _, command := range localCommands {
		group(root, strings.Fields(command.parent)).AddCommand(command.build(a))
	}
	for _, op := range a.contracts {
		if op.Published {
			continue
		}
		words := strings.Split(op.Name, ".")
		parent, name := group(root, words[:len(words)-1]), words[len(words)-1]
		if child(parent, name) == nil {
			parent.AddCommand(a.project(op, name))
		}
	}
	return root
}

func child(parent *cobra.Command, name string) *cobra.Command {
	children := parent.Commands()
	if i := slices.IndexFunc(children, func(c *cobra.Command) bool { return c.Name() == name }); i >= 0 {
		return children[i]
	}
	return nil
}

// group returns the command at path, creating what is missing.
func group(parent *cobra.Command, path []string) *cobra.Command {
	for _, name := range path {
		next := child(parent, name)
		if next == nil {
			next = &cobra.Command{Use: name, Short: cmp.Or(groups[name], "Work with "+name)}
			holdOnly(next)
			parent.AddCommand(next)
		}
		parent = next
	}
	return parent
}

// holdOnly makes a command that only holds others fail on a misspelt one, for
// which cobra would print the help and succeed.
func holdOnly(group *cobra.Command) {
	group.Args, group.SuggestionsMinimumDistance = noUnknownCommand, 2
	group.RunE = func(*cobra.Command, []string) error { return group.Help() }
}

func noUnknownCommand(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if similar := group.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}
