package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
)

// plainHost runs a module as it was uploaded, on stock wazero with wazero's own
// WASI. It is what the sandbox is compared with.
type plainHost struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	call     Call
	answer   answer
}

func newPlainHost(t testing.TB, binary []byte) *plainHost {
	ctx := context.Background()
	h := &plainHost{runtime: wazero.NewRuntimeWithConfig(ctx, runtimeConfig())}
	t.Cleanup(func() { require.NoError(t, h.runtime.Close(ctx)) })
	wasi_snapshot_preview1.MustInstantiate(ctx, h.runtime)

	at := func(m api.Module, stack []uint64) []byte {
		bytes, _ := m.Memory().Read(uint32(stack[0]), uint32(stack[1]))
		return bytes
	}
	get := func(asText bool) api.GoModuleFunc {
		return func(_ context.Context, m api.Module, stack []uint64) {
			raw, found := h.lookup(string(at(m, stack)))
			switch {
			case !found:
				stack[0] = api.EncodeI32(abi.Absent)
				return
			case asText && raw[0] != '"':
				stack[0] = api.EncodeI32(abi.NotString)
				return
			case asText:
				raw = document.Text(raw, new([]byte))
			}
			copy(at(m, stack[2:]), raw)
			stack[0] = uint64(len(raw))
		}
	}
	set := func(put func(string, []byte) error) api.GoModuleFunc {
		return func(_ context.Context, m api.Module, stack []uint64) {
			require.NoError(t, put(string(at(m, stack)), at(m, stack[2:])))
		}
	}
	builder := h.runtime.NewHostModuleBuilder(abi.ImportModule)
	for name, function := range map[string]api.GoModuleFunc{
		abi.FuncGetJSON: get(false),
		abi.FuncGetText: get(true),
		abi.FuncSetJSON: set(h.answer.setJSON),
		abi.FuncSetText: set(h.answer.setText),
		abi.FuncLog:     func(context.Context, api.Module, []uint64) {},
		abi.FuncFail:    func(_ context.Context, m api.Module, stack []uint64) { panic(errors.New(string(at(m, stack)))) },
		abi.FuncCall:    func(_ context.Context, _ api.Module, stack []uint64) { stack[0] = api.EncodeI32(abi.CallNotGranted) },
	} {
		types := abiFunctions[name].signature
		builder.NewFunctionBuilder().WithGoModuleFunction(function, types.Params, types.Results).Export(name)
	}
	_, err := builder.Instantiate(ctx)
	require.NoError(t, err)
	h.compiled, err = h.runtime.CompileModule(ctx, binary)
	require.NoError(t, err)
	return h
}

func (h *plainHost) lookup(pointer string) ([]byte, bool) {
	if h.call.Document == nil {
		return nil, false
	}
	if rest, ok := strings.CutPrefix(pointer, configPointer); ok {
		return h.call.Config.Lookup(rest)
	}
	return h.call.Document.Lookup(pointer)
}

func (h *plainHost) instantiate(t testing.TB) api.Module {
	h.call = Call{}
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions(abi.ExportInitialize).WithRandSource(rand.Reader)
	m, err := h.runtime.InstantiateModule(context.Background(), h.compiled, config)
	require.NoError(t, err)
	return m
}

func (h *plainHost) runOn(entry api.Function, call Call) ([]byte, error) {
	h.call, h.answer = call, answer{}
	err := entry.CallWithStack(context.Background(), nil)
	return h.answer.encode(), err
}

// runFresh gives the call a new instance.
func (h *plainHost) runFresh(t testing.TB, call Call) ([]byte, error) {
	m := h.instantiate(t)
	defer m.Close(context.Background())
	return h.runOn(m.ExportedFunction(abi.ExportRun), call)
}

func reviewSample(t testing.TB) string {
	sample, err := os.ReadFile(reviewFolder + "/pull_request.json")
	require.NoError(t, err)
	return string(sample)
}

// requireSameReviews runs a review rule to each of its kinds of end, in the
// sandbox and as it was built.
func requireSameReviews(t *testing.T, binary []byte) {
	const config = `{"repository":"acme/api","workspacePath":"/srv/api"}`
	m, plain, sample := load(t, common, binary), newPlainHost(t, binary), reviewSample(t)
	answers, failures := 0, 0
	for _, input := range [][2]string{
		{sample, config},
		{sample, `{}`},
		{sample, `{"repository":"acme/web","workspacePath":"/srv/web"}`},
		{strings.ReplaceAll(sample, `"title": "`, `"title": "\"\ud83d`+strings.Repeat("é", 50_000)), config},
		{strings.Replace(sample, `"pull_request"`, `"other"`, 1), config},
		{sample, config},
	} {
		call := newCall(t, input[0], input[1])
		want, wantErr := plain.runFresh(t, call)
		if wantErr != nil {
			require.ErrorContains(t, wantErr, runToFailure(t, m, call, KindFail).Message)
			failures++
			continue
		}
		result := run(t, m, call)
		require.Equal(t, string(want), string(result.Answer))
		require.True(t, result.Pure)
		if want != nil {
			answers++
		}
	}
	require.Equal(t, [2]int{3, 2}, [2]int{answers, failures})
}

func TestGoRuleBehavesAsItDoesUnmetered(t *testing.T) {
	binary, err := buildGo(reviewFolder, "c-shared")
	require.NoError(t, err)
	requireSameReviews(t, binary)
}
