package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
)

// patience is a timeout that no test should reach.
const patience = 2 * time.Minute

// common is the engine of the tests that need none of their own, and built is
// the folder for their Go guests.
var (
	common *Engine
	built  string
)

func TestMain(m *testing.M) {
	limits := DefaultLimits()
	limits.Timeout = patience
	var err error
	if common, err = New(context.Background(), Options{Limits: limits}); err != nil {
		panic(err)
	}
	built = common.cache.dir
	m.Run()
	if err := errors.Join(common.Close(), goleak.Find()); err != nil {
		panic(err)
	}
}

func newEngine(t testing.TB, dir string, change func(*Limits)) *Engine {
	limits := common.Limits()
	if change != nil {
		change(&limits)
	}
	e, err := New(t.Context(), Options{CacheDir: dir, Limits: limits})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	return e
}

func fixture(t testing.TB, name string) []byte {
	binary, err := os.ReadFile(filepath.Join("testdata", name+".wasm"))
	require.NoError(t, err)
	return binary
}

func load(t testing.TB, e *Engine, binary []byte) *Module {
	m, err := e.Load(t.Context(), binary)
	require.NoError(t, err)
	t.Cleanup(m.Close)
	return m
}

func buildGo(folder, mode string) ([]byte, error) {
	output := filepath.Join(built, filepath.Base(folder)+mode)
	command := exec.Command("go", "build", "-buildmode="+mode, "-o", output, folder)
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if text, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, text)
	}
	return os.ReadFile(output)
}

// goModule builds and loads a Go module in the common engine, once.
func goModule(folder, mode string) func(testing.TB) *Module {
	once := sync.OnceValues(func() (*Module, error) {
		binary, err := buildGo(folder, mode)
		if err != nil {
			return nil, err
		}
		return common.Load(context.Background(), binary)
	})
	return func(t testing.TB) *Module {
		m, err := once()
		require.NoError(t, err)
		return m
	}
}

const reviewFolder = "../../../rules-examples/review"

var (
	guest   = goModule("./testdata/guest", "c-shared")
	command = goModule("./testdata/command", "exe")
	review  = goModule(reviewFolder, "c-shared")
)

func parse(t testing.TB, text string) *document.Payload {
	p, err := document.Parse([]byte(text))
	require.NoError(t, err)
	return p
}

func newCall(t testing.TB, payload, config string) Call {
	delivery := abi.Delivery{Kind: "github", Source: "primary", DeliveryID: "d1", ReceivedAt: 1767225600123, Event: abi.Event{Name: "pull_request"}}
	return Call{Document: document.New(delivery, parse(t, payload)), Config: parse(t, config)}
}

const samplePayload = `{"id":9007199254740993,"text":"a\u00e9\ud83d","list":[1,{"a/b":null}],"twice":1,"twice":2}`

// step is one instruction to the guest in testdata/guest.
type step []string

func scripted(t testing.TB, steps ...step) Call {
	config, err := json.Marshal(map[string]any{"steps": steps})
	require.NoError(t, err)
	return newCall(t, samplePayload, string(config))
}

func run(t testing.TB, m *Module, call Call) Result {
	t.Helper()
	result, err := m.Run(t.Context(), call)
	require.NoError(t, err)
	return result
}

func runToFailure(t testing.TB, m *Module, call Call, want Kind) *Failure {
	t.Helper()
	_, err := m.Run(t.Context(), call)
	var failure *Failure
	require.ErrorAs(t, err, &failure)
	require.Equal(t, want, failure.Kind, failure.Message)
	return failure
}

func messages(logs []Log) (texts []string) {
	for _, line := range logs {
		texts = append(texts, line.Message)
	}
	return texts
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, patience, time.Millisecond, what)
}
