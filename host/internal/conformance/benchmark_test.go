//go:build tools

package conformance_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	wasm "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/project"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// pullRequest returns one of GitHub's own payloads.
func pullRequest(b *testing.B, action string) *document.Document {
	for _, d := range githubExamples(b) {
		if found, _ := d.Lookup("/event/payload/action"); d.Delivery().Event.Name == "pull_request" && string(found) == `"`+action+`"` {
			return d
		}
	}
	b.Fatal("no example has the action ", action)
	return nil
}

// BenchmarkStockRule times a call, reset included, that declines after reading
// two fields, and one that asks for a session.
func BenchmarkStockRule(b *testing.B) {
	config := parse(b, `{"repository": "Codertocat/Hello-World", "workspacePath": "/w"}`)
	for _, language := range project.LanguageNames() {
		b.Run(language, func(b *testing.B) {
			binary := hosttest.ProjectRule(b, language, "")
			module := load(b, binary)
			for _, c := range []struct{ name, action string }{{"null", "closed"}, {"session", "opened"}} {
				call := sandbox.Call{Document: pullRequest(b, c.action), Config: config}
				b.Run(c.name, func(b *testing.B) {
					for b.Loop() {
						if result, err := module.Run(b.Context(), call); err != nil || (result.Answer == nil) != (c.name == "null") {
							b.Fatalf("answer %s, error %v", result.Answer, err)
						}
					}
					b.ReportMetric(float64(len(binary))/1024, "KiB/module")
				})
			}
		})
	}
}

// BenchmarkFreshScriptInstance is what a JavaScript call would cost, before it
// read anything, without the snapshot: a new instance of the compiled module.
func BenchmarkFreshScriptInstance(b *testing.B) {
	ctx := b.Context()
	features := wasm.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCoreFeatures(features))
	defer runtime.Close(ctx)
	compiled, err := runtime.CompileModule(ctx, hosttest.ProjectRule(b, "js", ""))
	require.NoError(b, err)
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	host := runtime.NewHostModuleBuilder(abi.ImportModule)
	for _, f := range compiled.ImportedFunctions() {
		if module, name, _ := f.Import(); module == abi.ImportModule {
			unused := wasm.GoFunc(func(context.Context, []uint64) { b.Fatal("initialisation called ", name) })
			host.NewFunctionBuilder().WithGoFunction(unused, f.ParamTypes(), f.ResultTypes()).Export(name)
		}
	}
	_, err = host.Instantiate(ctx)
	require.NoError(b, err)
	for b.Loop() {
		instance, err := runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions(abi.ExportInitialize))
		require.NoError(b, err)
		require.NoError(b, instance.Close(ctx))
	}
}
