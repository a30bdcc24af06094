package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/conformance"
	"github.com/hookcell/hookcell/host/internal/ruletest"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/text"
	"github.com/hookcell/hookcell/host/internal/units"
	"github.com/hookcell/hookcell/host/internal/yamljson"
)

const casesPattern = "*.test.yaml"

func init() {
	local("rules", newRulesTest)
	local("rules", newRulesConformance)
}

// ruleTest is one use of "rules test".
type ruleTest struct {
	*app
	hostConfig, ruleConfig string
	// setup is for payload files, which carry none of their own.
	setup   ruletest.Setup
	verbose bool
}

func newRulesTest(a *app) *cobra.Command {
	t := ruleTest{app: a}
	command := &cobra.Command{
		Use: "test [MODULE] [FILE...]", Short: "Run a rule on test cases or payloads, with no server",
		Long: "Run a rule on test cases or payloads, with no server, in production's sandbox and under its answer checks.\n\n" +
			"MODULE is a .wasm file, or a project's folder to build first (default the current one).\n" +
			"A .yaml FILE holds cases (default every " + casesPattern + " beside the module).\n" +
			"A .json FILE is a payload: the command shows what the rule does with it.\n\n" +
			"The exit code is 1 if a case fails, and 2 if a file is at fault.",
		Example: "  hookcell rules test\n  hookcell rules test rule.wasm rule.test.yaml --host-config hookcell.yaml\n" +
			"  hookcell rules test push.json --event push --config @config.json",
		RunE: func(command *cobra.Command, args []string) error { return t.run(command.Context(), args) },
	}
	flags := command.Flags()
	flags.StringVar(&t.hostConfig, "host-config", "", "Also check presets, grants, folders and limits by this server configuration `file`")
	flags.BoolVarP(&t.verbose, "verbose", "v", false, "Show the reads, logs and answer of cases that pass too")
	flags.StringVar(&t.setup.Event, "event", "", "The event `name` of payload files")
	flags.StringVar(&t.setup.Kind, "kind", ruletest.Standard.Kind, "The `kind` of payload files")
	flags.StringVar(&t.setup.Source, "source", ruletest.Standard.Source, "The `source` of payload files")
	flags.StringVar(&t.ruleConfig, "config", "", "The rule's config for payload files, as `json` or @FILE")
	return command
}

// suite is the cases of one file.
type suite struct {
	folder, file string
	cases        []ruletest.Case
}

func (t *ruleTest) run(ctx context.Context, args []string) error {
	module := "."
	if len(args) > 0 && !isCases(args[0]) && !isPayload(args[0]) {
		module, args = args[0], args[1:]
	}
	suites, err := t.suites(module, args)
	if err != nil {
		return api.ErrInvalid.With("%v", err)
	}
	var runner ruletest.Runner
	var limits sandbox.Limits
	if t.hostConfig != "" {
		host, err := config.Load(t.hostConfig, nil)
		if err != nil {
			return api.ErrInvalid.With("%v", err)
		}
		runner.Checker, limits = host.Checker(), host.Limits.Rule.Limits
	}
	return t.withModule(ctx, module, limits, func(module *sandbox.Module) error {
		runner.Module = module
		var all []ruletest.Result
		for _, s := range suites {
			results, err := runner.Run(ctx, s.cases, func(name string) ([]byte, error) {
				if !filepath.IsAbs(name) {
					name = filepath.Join(s.folder, name)
				}
				return text.ReadFile(name)
			})
			if err != nil {
				return cmp.Or(ctx.Err(), error(api.ErrInvalid.With("%s%v", s.file, err)))
			}
			all = append(all, results...)
		}
		return t.reportCases(all, t.verbose)
	})
}

func isCases(path string) bool {
	return hasExtension(path, ".yaml") || hasExtension(path, ".yml")
}

func isPayload(path string) bool { return hasExtension(path, ".json") }

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func (t *ruleTest) suites(module string, files []string) (suites []suite, err error) {
	if len(files) == 0 {
		if files, err = findCases(module); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(files, isPayload) && (t.setup.Event != "" || t.ruleConfig != "") {
		return nil, errors.New("--event and --config are for .json payload files; a file of cases has its own, and the server's is --host-config")
	}
	if t.ruleConfig != "" {
		config, err := t.readJSON(t.ruleConfig, int64(units.MiB))
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		if config[0] != '{' {
			return nil, errors.New("--config must be a JSON object")
		}
		t.setup.Config = yamljson.Value(config)
	}
	for _, file := range files {
		read := readSuite
		if isPayload(file) {
			read = t.payloadSuite
		}
		s, err := read(file)
		if err != nil {
			return nil, err
		}
		suites = append(suites, s)
	}
	return suites, nil
}

func findCases(module string) (files []string, _ error) {
	folder := module
	if _, err := os.Stat(module); err != nil {
		return nil, err
	} else if !isFolder(module) {
		folder = filepath.Dir(module)
	}
	names, err := fs.Glob(os.DirFS(folder), casesPattern)
	if len(names) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("there is no %s in %q: name a file of cases or a payload", casesPattern, folder))
	}
	for _, name := range names {
		files = append(files, filepath.Join(folder, name))
	}
	return files, nil
}

func readSuite(file string) (suite, error) {
	data, err := text.ReadFile(file)
	if err != nil {
		return suite{}, err
	}
	cases, err := ruletest.Parse(data)
	if err != nil {
		return suite{}, fmt.Errorf("%s: %w", file, err)
	}
	return suite{folder: filepath.Dir(file), file: file + ": ", cases: cases}, nil
}

// payloadSuite makes a case that expects only that the rule does not fail.
func (t *ruleTest) payloadSuite(file string) (suite, error) {
	if t.setup.Event == "" {
		return suite{}, fmt.Errorf("%s needs --event", file)
	}
	c := ruletest.Case{Name: file, Setup: t.setup.Or(ruletest.Standard)}
	c.PayloadFile, t.verbose = file, true
	return suite{cases: []ruletest.Case{c}}, nil
}

func newRulesConformance(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "conformance MODULE", Short: "Check an SDK by running the conformance suite on its test rule",
		Long: "Check an SDK by running the conformance suite on its test rule, which docs/sdks.md specifies.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withModule(command.Context(), args[0], sandbox.Limits{}, func(module *sandbox.Module) error {
				results, err := conformance.Run(command.Context(), module)
				if err != nil {
					return err
				}
				return a.reportCases(results, false)
			})
		},
	}
}

// withModule loads a module or project into a sandbox of its own.
func (a *app) withModule(ctx context.Context, path string, limits sandbox.Limits, use func(*sandbox.Module) error) error {
	wasm, err := a.readModule(ctx, path)
	if err != nil {
		return err
	}
	engine, err := sandbox.New(ctx, sandbox.Options{Limits: limits})
	if err != nil {
		return err
	}
	defer engine.Close()
	module, err := engine.Load(ctx, wasm)
	if bad, ok := errors.AsType[*sandbox.ModuleError](err); ok {
		return api.ErrBadModule.With("%v", bad)
	}
	if err != nil {
		return err
	}
	defer module.Close()
	return use(module)
}
