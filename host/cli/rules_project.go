package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/project"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

func init() {
	local("rules", newRulesNew)
	local("rules", newRulesBuild)
}

func newRulesNew(a *app) *cobra.Command {
	var languageName string
	command := &cobra.Command{
		Use: "new NAME", Short: "Write a rule project into a new folder",
		Long:    "Write a rule project into a new folder: the stock review rule, test cases and a copy of the SDK.",
		Example: "  hookcell rules new review --lang ts",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			language, err := project.FindLanguage(languageName)
			if err != nil {
				return api.ErrInvalid.With("%v", err)
			}
			if err := project.Create(args[0], language); err != nil {
				return err
			}
			if a.json {
				return a.print(map[string]string{"folder": args[0], "source": language.Source})
			}
			_, err = fmt.Fprintf(printable{a.stdout}, "Wrote %[1]s. The rule is %[2]s, and its cases are in rule.test.yaml. Next:\n\n"+
				"  cd %[1]s\n  hookcell rules test\n", args[0], language.Source)
			return err
		},
	}
	command.Flags().StringVar(&languageName, "lang", "go", "The `language`: "+strings.Join(project.LanguageNames(), ", "))
	_ = command.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(project.LanguageNames(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func newRulesBuild(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "build [FOLDER]", Short: "Build a rule project into " + project.ModuleFile,
		Long: "Build a rule project into " + project.ModuleFile + ", with its language's own toolchain.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			path, err := project.Build(command.Context(), append(args, ".")[0], a.stderr)
			if err != nil {
				return err
			}
			wasm, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if a.json {
				return a.print(map[string]any{"module": path, "size": len(wasm), "digest": sandbox.Digest(wasm)})
			}
			_, err = fmt.Fprintf(printable{a.stdout}, "Built %s (%s)\n", path, humanize.IBytes(uint64(len(wasm))))
			return err
		},
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readModule reads a module, which it builds first if path is a project's folder.
func (a *app) readModule(ctx context.Context, path string) (_ []byte, err error) {
	if isFolder(path) {
		if path, err = project.Build(ctx, path, a.stderr); err != nil {
			return nil, err
		}
	}
	return a.readFile(path, api.MaxModuleInputBytes)
}
