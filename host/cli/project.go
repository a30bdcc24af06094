package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
)

// project returns the command that calls an operation.
func (a *app) project(op *api.Contract, name string) *cobra.Command {
	command := &cobra.Command{Use: name, Short: op.Summary, Long: strings.TrimSpace(op.Summary + ".\n\n" + op.Description)}
	if op.Example != "" {
		command.Example = "  " + strings.ReplaceAll(op.Example, "\n", "\n  ")
	}
	all := parameters(op.Input, nil, true)
	var positional []*parameter
	for _, p := range all {
		if p.positional {
			positional = append(positional, p)
		} else {
			p.addFlag(command)
		}
	}
	declareArguments(command, positional)
	if op.Scope != "" {
		command.Long += "\n\nNeeds the scope " + string(op.Scope) + "."
	}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(positional) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if next := positional[len(args)]; next.field.Name != "id" && next.field.Name != "key" {
			return next.complete()
		}
		return a.completeIDs(command.Context(), op), cobra.ShellCompDirectiveNoFileComp
	}

	var confirmed bool
	var idempotencyKey string
	if op.Destructive {
		command.Flags().BoolVarP(&confirmed, "yes", "y", false, "Confirm that this cannot be undone")
	}
	if !op.ReadOnly {
		command.Flags().StringVar(&idempotencyKey, "idempotency-key", "", "Make a retry safe: the same `key` returns the first result")
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if op.Destructive && !confirmed {
			return api.ErrUnconfirmed.With("%s cannot be undone", strings.ReplaceAll(op.Name, ".", " ")).Suggest("Add --yes to go ahead.")
		}
		for i, arg := range args {
			p := positional[min(i, len(positional)-1)]
			p.given = append(p.given, arg)
		}
		input, err := a.buildInput(all, op.MaxInputBytes)
		if err != nil {
			return err
		}
		client, err := a.client()
		if err != nil {
			return err
		}
		client.IdempotencyKey = idempotencyKey
		return a.call(command.Context(), client, op, input)
	}
	return command
}

// declareArguments puts the positional parameters in the usage line and the
// help, and checks their number. Only the last may repeat.
func declareArguments(command *cobra.Command, positional []*parameter) {
	for i, p := range positional {
		word := p.label()
		if p.repeats() {
			word += "..."
		}
		if !p.required {
			word = "[" + word + "]"
		}
		command.Use += " " + word
		if i == 0 {
			command.Long += "\n\nArguments:"
		}
		command.Long += fmt.Sprintf("\n  %-10s %s", p.label(), p.help())
	}
	command.Args = func(_ *cobra.Command, args []string) error {
		switch count := len(positional); {
		case len(args) < count && positional[len(args)].required:
			return fmt.Errorf("%s is missing", positional[len(args)].label())
		case len(args) > count && (count == 0 || !positional[count-1].repeats()):
			return fmt.Errorf("unexpected argument %q", args[count])
		}
		return nil
	}
}

// call runs an operation and shows its output: every value of a feed, or else
// the last, with a progress bar until then.
func (a *app) call(ctx context.Context, client *api.Client, op *api.Contract, input any) error {
	if op.Feed() {
		rows := new(feedRows)
		_, err := client.Do(ctx, op, input, func(value json.RawMessage) error { return a.show(op, value, rows.write) })
		return err
	}
	bar := a.progressBar()
	output, err := client.Do(ctx, op, input, func(encoded json.RawMessage) error {
		if value, measures := reflect.New(op.Output).Interface().(api.Progress); measures && api.Unmarshal(encoded, value) == nil {
			bar.update(value.Progress())
		}
		return nil
	})
	bar.clear()
	if err != nil || output == nil {
		return err
	}
	return a.show(op, output, a.describe)
}

// completeIDs offers the first page of the list that stands beside op.
func (a *app) completeIDs(ctx context.Context, op *api.Contract) (ids []string) {
	group, _, _ := strings.Cut(op.Name, ".")
	list := slices.IndexFunc(a.contracts, func(c *api.Contract) bool { return c.Name == group+".list" })
	client, err := a.client()
	if list < 0 || err != nil {
		return nil
	}
	var page api.Page[struct {
		ID  json.RawMessage `json:"id"`
		Key json.RawMessage `json:"key"`
	}]
	if output, err := client.Do(ctx, a.contracts[list], api.None{}, nil); err != nil || api.Unmarshal(output, &page) != nil {
		return nil
	}
	for _, item := range page.Items {
		ids = append(ids, strings.Trim(cmp.Or(string(item.ID), string(item.Key)), `"`))
	}
	return ids
}
