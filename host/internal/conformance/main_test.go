package conformance_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/conformance"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func read(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func newEngine(t testing.TB) *sandbox.Engine {
	limits := sandbox.DefaultLimits()
	limits.Timeout = hosttest.Patience
	engine, err := sandbox.New(t.Context(), sandbox.Options{Limits: limits})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	return engine
}

func load(t testing.TB, wasm []byte) *sandbox.Module {
	module, err := newEngine(t).Load(t.Context(), wasm)
	require.NoError(t, err)
	return module
}

func parse(t testing.TB, json string) *document.Payload {
	payload, err := document.Parse([]byte(json))
	require.NoError(t, err)
	return payload
}

func delivery(t testing.TB, event, payload string) *document.Document {
	return document.New(abi.Delivery{
		Kind: "github", Source: "primary-github", DeliveryID: "d-1", ReceivedAt: 1767225600000, Event: abi.Event{Name: event},
	}, parse(t, payload))
}

// failures runs the suite and maps the cases that fail to their problems.
func failures(t *testing.T, module *sandbox.Module) map[string][]string {
	results, err := conformance.Run(t.Context(), module)
	require.NoError(t, err)
	failed := map[string][]string{}
	for _, result := range results {
		if !result.Passed {
			failed[result.Name] = result.Problems
		}
	}
	return failed
}

func TestGoSDKConforms(t *testing.T) {
	assert.Empty(t, failures(t, load(t, read(t, hosttest.GoRule(t, "sdk/go/examples/conformance")))))
}

func TestAnotherRuleDoesNotConform(t *testing.T) {
	failed := failures(t, load(t, read(t, hosttest.GoRule(t, "rules-examples/review"))))
	assert.Contains(t, failed, "reads the kind")
	assert.Contains(t, failed, "a crash is a failure")
}
