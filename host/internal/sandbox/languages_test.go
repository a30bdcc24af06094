//go:build tools

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestOtherLanguagesBehaveAsTheyDoUnmetered(t *testing.T) {
	for _, language := range []string{"rust", "js", "c"} {
		t.Run(language, func(t *testing.T) { requireSameReviews(t, hosttest.ProjectRule(t, language, "")) })
	}
}

func TestCommandInCWithItsLibraryAndSIMD(t *testing.T) {
	path := filepath.Join(t.TempDir(), "command.wasm")
	output, err := exec.Command("clang", "--target=wasm32-wasi", "-O2", "-msimd128", "-o", path, "testdata/command.c").CombinedOutput()
	require.NoError(t, err, "%s", output)
	binary, err := os.ReadFile(path)
	require.NoError(t, err)
	m := load(t, common, binary)
	braces := func(n int) Call { return newCall(t, `"`+strings.Repeat("x{", n)+`"`, "{}") }

	assert.Contains(t, runToFailure(t, m, braces(1000), KindTrap).Message, "Assertion failed: braces < 1000")
	assert.Equal(t, "103", string(run(t, m, braces(100)).Answer), "with those of the document, its event and its config")
}
