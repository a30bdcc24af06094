package dispatch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

func loadInterpreter(t *testing.T) *sandbox.Module {
	output := filepath.Join(t.TempDir(), "rule.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", output, "./testdata/interpreter")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	text, err := build.CombinedOutput()
	require.NoError(t, err, "%s", text)
	wasm, err := os.ReadFile(output)
	require.NoError(t, err)

	engine, err := sandbox.New(t.Context(), sandbox.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	module, err := engine.Load(t.Context(), wasm)
	require.NoError(t, err)
	return module
}

func randomDocument(t *testing.T, random *rand.Rand) *document.Document {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	value := func() string {
		return pick(`1`, `1.0`, `""`, `"x"`, `"\u0078"`, `null`, `[1]`, `{"c":1}`, `{"c":1,"c":2}`)
	}
	text := fmt.Appendf(nil, `{%q:%s,%q:%s}`, pick("a", "b"), value(), pick("b", "z"), value())
	payload, err := document.Parse(text)
	require.NoError(t, err)
	return document.New(abi.Delivery{
		Kind: "github", Source: pick("one", "two"), DeliveryID: pick("d1", "d2", "d3"), ReceivedAt: random.Int64N(4),
		Event: abi.Event{Name: pick("push", "ping"), Payload: text},
	}, payload)
}

// Every call is made for real, in the sandbox, whatever the cache says.
func TestNullCacheAgreesWithRunningTheRule(t *testing.T) {
	module, random := loadInterpreter(t), rand.New(rand.NewPCG(10, 10))
	var trace sandbox.Trace
	var hits, matches, impure int
	for seed := range 200 {
		config, err := document.Parse(fmt.Appendf(nil, `{"seed":%d}`, seed))
		require.NoError(t, err)
		var cache nullCache
		limit := []int64{2 << 10, 1 << 20}[seed%2]
		cache.limit.Store(limit)

		for range 200 {
			doc := randomDocument(t, random)
			held := cache.holds(&fields{doc: doc})
			result, err := module.Run(t.Context(), sandbox.Call{Document: doc, Config: config, Trace: &trace})
			require.NoError(t, err)
			switch {
			case held:
				hits++
				require.True(t, result.Answer == nil && result.Pure, "seed %d, delivery %+v", seed, doc.Delivery())
			case result.Answer != nil:
				matches++
			case result.Pure:
				cache.learn(trace.Reads)
				require.LessOrEqual(t, cache.bytes, limit)
			default:
				impure++
			}
		}
	}
	require.Greater(t, min(hits, matches, impure), 1000, "the property was hardly exercised")
}

// A route's own cache must never settle a rule that would not have answered null.
func TestRouteCacheAgreesWithRunningEveryRule(t *testing.T) {
	module, random := loadInterpreter(t), rand.New(rand.NewPCG(11, 11))
	var trace sandbox.Trace
	var hits int
	for seed := range 150 {
		r := route{nulls: new(nullCache)}
		r.nulls.limit.Store(1 << 20)
		configs := map[target]*document.Payload{}
		for i, events := range [][]string{nil, {"push"}} {
			config, err := document.Parse(fmt.Appendf(nil, `{"seed":%d}`, 2*seed+i))
			require.NoError(t, err)
			added := target{&lane{}, &program{Events: events}}
			added.program.nulls.limit.Store([]int64{2 << 10, 1 << 20}[seed%2])
			r.targets, configs[added] = append(r.targets, added), config
		}
		for range 150 {
			doc := randomDocument(t, random)
			if r.nulls.holds(&fields{doc: doc}) {
				hits++
			}
			unsettled := r.unsettled(&flight{Delivery: doc.Delivery(), doc: doc})
			for _, each := range r.targets {
				if !each.program.Wants(doc.Delivery().Event.Name) {
					continue
				}
				result, err := module.Run(t.Context(), sandbox.Call{Document: doc, Config: configs[each], Trace: &trace})
				require.NoError(t, err)
				if result.Answer == nil && result.Pure {
					each.program.nulls.learn(trace.Reads)
				} else {
					require.Contains(t, unsettled, each, "seed %d, delivery %+v", seed, doc.Delivery())
				}
			}
		}
	}
	require.Greater(t, hits, 1000, "the property was hardly exercised")
}

func TestNullCacheCanBeOff(t *testing.T) {
	var cache nullCache
	cache.learn(nil)
	require.False(t, cache.holds(&fields{}))
}
