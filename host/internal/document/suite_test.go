//go:build tools

package document

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// HOOKCELL_TEST_JSON_SUITE is the test_parsing folder of JSONTestSuite, where
// y_ files must be accepted and n_ files refused.
func TestJSONTestSuite(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(os.Getenv("HOOKCELL_TEST_JSON_SUITE"), "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files, "set HOOKCELL_TEST_JSON_SUITE to JSONTestSuite's test_parsing folder")
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			requireAgreement(t, data)
			if _, err := Parse(data); !strings.HasPrefix(name, "i_") {
				require.Equal(t, strings.HasPrefix(name, "y_"), err == nil, "error: %v", err)
			}
		})
	}
}
