package project_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/project"
)

func create(t *testing.T, name string) string {
	language, err := project.FindLanguage(name)
	require.NoError(t, err)
	dir := filepath.Join(t.TempDir(), "my rule")
	require.NoError(t, project.Create(dir, language))
	return dir
}

func TestAMissingToolchainIsNamed(t *testing.T) {
	t.Setenv("PATH", "")
	for name, want := range map[string]string{"go": "install Go", "rust": "install Rust", "js": "install Node.js", "ts": "install Node.js", "c": "install clang"} {
		_, err := project.Build(t.Context(), create(t, name), io.Discard)
		assert.ErrorContains(t, err, want)
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := create(t, "c")
	assert.ErrorContains(t, project.Create(dir, project.Languages[0]), "is not empty")
	assert.NoFileExists(t, filepath.Join(dir, "main.go"))
}

func TestWhatIsNoProjectIsRefused(t *testing.T) {
	_, err := project.Build(t.Context(), t.TempDir(), io.Discard)
	assert.ErrorContains(t, err, "no rule project in")
	_, err = project.FindLanguage("python")
	assert.EqualError(t, err, `unknown language "python": choose go, rust, js, ts, c`)
}

func TestProjectsPinThePackagesThatAreTested(t *testing.T) {
	var written, tested struct{ Dependencies, DevDependencies map[string]string }
	for path, into := range map[string]any{filepath.Join(create(t, "ts"), "package.json"): &written, "../../../.ci/package.json": &tested} {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(content, into))
	}
	assert.NotEmpty(t, written.DevDependencies)
	assert.Subset(t, tested.Dependencies, written.DevDependencies)
}
