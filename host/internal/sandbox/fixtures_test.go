//go:build tools

package sandbox

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFixturesMatchTheirSource(t *testing.T) {
	sources, err := filepath.Glob("testdata/*.wat")
	require.NoError(t, err)
	require.NotEmpty(t, sources)
	for _, source := range sources {
		want, err := exec.Command("wat2wasm", "--enable-tail-call", "--debug-names", "--output=-", source).Output()
		require.NoError(t, err, source)
		assert.Equal(t, want, fixture(t, strings.TrimSuffix(filepath.Base(source), ".wat")),
			"in testdata, run: wat2wasm --enable-tail-call --debug-names %s", filepath.Base(source))
	}
}
