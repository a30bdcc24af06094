package hosttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var built struct {
	folder  string
	outputs sync.Map // package → func() (string, error)
}

// Main runs a package's tests and removes what they built. Call it from TestMain.
func Main(m *testing.M) {
	folder, err := os.MkdirTemp("", "hookcell-built")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	built.folder = folder
	m.Run()
}

// Path returns the absolute path of a file in the repository.
func Path(relative string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", relative)
}

// Tool returns the path of a file among the npm packages that .ci/install fetches.
func Tool(t testing.TB, relative string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("HOOKCELL_TEST_TOOLS"), "node_modules", relative)
	_, err := os.Stat(path)
	require.NoError(t, err, "run .ci/install, and the tests through make test-all")
	return path
}

// Binary builds hookcell, once.
func Binary(t testing.TB) string {
	t.Helper()
	return Program(t, "cmd/hookcell")
}

// Program builds the command in a folder of the repository, once.
func Program(t testing.TB, folder string) string {
	t.Helper()
	return build(t, folder, nil)
}

// GoRule builds the Go rule in a folder of the repository, once.
func GoRule(t testing.TB, folder string) string {
	t.Helper()
	return build(t, folder, []string{"GOOS=wasip1", "GOARCH=wasm"}, "-buildmode=c-shared")
}

func build(t testing.TB, folder string, env []string, flags ...string) string {
	t.Helper()
	require.NotEmpty(t, built.folder, "TestMain must call hosttest.Main")
	once, _ := built.outputs.LoadOrStore(folder, sync.OnceValues(func() (string, error) {
		output := filepath.Join(built.folder, folder, filepath.Base(folder))
		command := exec.Command("go", append(append([]string{"build", "-o", output}, flags...), "./"+folder)...)
		command.Dir, command.Env = Path("."), append(append(os.Environ(), "CGO_ENABLED=0"), env...)
		if text, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", folder, err, text)
		}
		return output, nil
	}))
	output, err := once.(func() (string, error))()
	require.NoError(t, err)
	return output
}
