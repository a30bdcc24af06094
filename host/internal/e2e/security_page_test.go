package e2e

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestSecurityPageNamesTestsThatExist(t *testing.T) {
	repository := os.DirFS(hosttest.Path("."))
	names := func(path, pattern string) (found []string) {
		content, err := fs.ReadFile(repository, path)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(content, -1) {
			found = append(found, string(match[1]))
		}
		return found
	}
	declared := map[string]bool{}
	for _, folder := range []string{"adapters", "host"} {
		require.NoError(t, fs.WalkDir(repository, folder, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, "_test.go") {
				for _, name := range names(path, `\nfunc (\w+)\(`) {
					declared[name] = true
				}
			}
			return err
		}))
	}
	cited := names("docs/security.md", "`((?:Test|Fuzz|Benchmark)\\w+)`")
	require.NotEmpty(t, cited)
	for _, name := range cited {
		assert.True(t, declared[name], "docs/security.md cites %s", name)
	}
}
