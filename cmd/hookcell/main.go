// Command hookcell turns verified webhooks into agent sessions.
package main

import (
	"os"

	"github.com/hookcell/hookcell/host/cli"
)

func main() { os.Exit(cli.Main()) }
