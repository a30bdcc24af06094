// Package cli is the hookcell command. Most commands are projected from the
// contracts in package api. A file adds a command that runs locally with
// [local], and a view of an operation's output with [render], both from init.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
)

// Main runs the command in os.Args and returns its exit code. The first
// SIGINT or SIGTERM asks the command to stop, and the second ends the process.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, contracts: api.Contracts()}
	return a.run(ctx, os.Args[1:])
}

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	contracts      []*api.Contract

	// json, configFile and data are the global flags.
	json             bool
	configFile, data string
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.commands()
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	started := false
	markStart(root, &started)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		a.json = a.json || slices.Contains(args, "--json") // Parsing may have stopped short of it.
		err = api.ErrInvalid.With("%v", err).Suggest("See %s --help.", command.CommandPath())
	}
	return a.report(ctx, err)
}

// markStart tells a command's own failure from a mistake in how it was called.
func markStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*started = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		markStart(child, started)
	}
}
