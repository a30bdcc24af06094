package hosttest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/project"
)

// ProjectRule makes a new project in a language and returns its module, with
// source in place of the stock rule unless that is empty.
func ProjectRule(t testing.TB, name, source string) []byte {
	t.Helper()
	language, err := project.FindLanguage(name)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, project.Create(dir, language))
	require.NoError(t, os.Symlink(Tool(t, "."), filepath.Join(dir, "node_modules")))
	if source != "" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, language.Source), []byte(source), 0o600))
	}
	var output bytes.Buffer
	module, err := project.Build(t.Context(), dir, &output)
	require.NoError(t, err, "%s", &output)
	assert.NotContains(t, output.String(), "warning")
	wasm, err := os.ReadFile(module)
	require.NoError(t, err)
	return wasm
}
