package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/node"
	"github.com/hookcell/hookcell/host/internal/redact"
)

func init() { local("", newServe) }

// serveFlags are the config keys that have a flag of their own.
var serveFlags = []struct{ name, key, usage string }{
	{"ingress", "ingress.listen", "The `address` for webhooks (default 127.0.0.1:3081)"},
	{"admin", "admin.listen", "The `address` for the API and the console (default 127.0.0.1:3080)"},
	{"log-level", "log.level", "The least `level` to log: debug, info, warn or error (default info)"},
}

func newServe(a *app) *cobra.Command {
	command := &cobra.Command{
		Use: "serve", Short: "Run the host", Args: cobra.NoArgs,
		Long: "Run the host until SIGTERM or SIGINT. SIGHUP reloads the config file.\n\n" +
			"Settings come from the config file, then HOOKCELL_ variables, then flags. With none,\n" +
			"it keeps its data in ./data and takes GitHub webhooks at http://127.0.0.1:3081/github.",
	}
	for _, flag := range serveFlags {
		command.Flags().String(flag.name, "", flag.usage)
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		overrides := map[string]string{}
		for _, flag := range serveFlags {
			if given := command.Flag(flag.name); given.Changed {
				overrides[flag.key] = given.Value.String()
			}
		}
		if a.json {
			overrides["log.format"] = "json"
		}
		return a.serve(command.Context(), func() (config.Config, error) { return a.loadConfig(overrides) })
	}
	return command
}

func (a *app) serve(ctx context.Context, load func() (config.Config, error)) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	c, err := load()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(newBallast())
	secrets := &redact.Secrets{}
	log := hclog.New(&hclog.LoggerOptions{
		Output: secrets.Writer(a.stderr), Level: hclog.LevelFromString(c.Log.Level), JSONFormat: c.Log.Format == "json",
	})
	if wantsSpareProcessors(c) {
		if err := slowMonitor(); err != nil {
			log.Debug("the Go runtime's monitor keeps its pace", "error", err)
		}
	}
	host, err := node.Open(ctx, c, log, secrets)
	if err != nil {
		return err
	}
	if wantsSpareProcessors(c) {
		// The host has sized its pools by now, for the real cores.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + diskWaiters)
	}
	reloading, stop := context.WithCancel(ctx)
	var reloader sync.WaitGroup
	reloader.Go(func() {
		for {
			select {
			case <-hangups:
				host.Reload(load)
			case <-reloading.Done():
				return
			}
		}
	})
	err = host.Serve(ctx, func(urls node.URLs) {
		if c.Log.Format == "text" {
			welcome(a.stdout, c, urls)
		}
	})
	stop()
	reloader.Wait()
	return errors.Join(err, host.Close())
}

// loadConfig reads the host's config as the global flags say. Overrides are
// keyed like "ingress.listen", and may be nil.
func (a *app) loadConfig(overrides map[string]string) (config.Config, error) {
	if overrides == nil {
		overrides = map[string]string{}
	}
	if a.data != "" {
		overrides["data"] = a.data
	}
	c, err := config.Load(a.configFile, overrides)
	if err != nil {
		return c, api.ErrInvalid.With("%v", err).Suggest("docs/configuration.md lists the keys.")
	}
	return c, nil
}

func welcome(w io.Writer, c config.Config, urls node.URLs) {
	fmt.Fprintf(w, "\nhookcell %s is running.\n\n", api.Version())
	for _, source := range c.Sources {
		secret := "$" + source.SecretEnv
		if source.SecretFile != "" {
			secret = source.SecretFile
		}
		fmt.Fprintf(w, "  Webhooks    %s%s  (%s, secret in %s)\n", urls.Ingress, source.Path, source.Kind, secret)
	}
	token := filepath.Join(c.Data, node.TokenFile)
	if os.Getenv("HOOKCELL_TOKEN") != "" {
		token = "$HOOKCELL_TOKEN"
	}
	fmt.Fprintf(w, "  Admin       %s  (token in %s)\n", urls.Admin, token)
	for _, root := range c.Workspaces.Roots {
		fmt.Fprintf(w, "  Workspaces  %s\n", root)
	}
	fmt.Fprint(w, `
Next, in another terminal in this folder:

  hookcell rules new review --lang go     write a rule; its README goes on from there
  hookcell send FILE --event NAME         sign and post a payload
  hookcell deliveries list                see what each rule did with it
  hookcell console                        get a sign-in link for the console

`)
}
