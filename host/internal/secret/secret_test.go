package secret

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEnvironment(t *testing.T) {
	t.Setenv("SOME_SECRET", "s3cret")
	require.Equal(t, "s3cret", New("SOME_SECRET", "").First())
	require.Empty(t, New("SOME_UNSET_SECRET", "").Values())
}

func TestFileChangesAreSeenAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	source := New("", path)
	require.Empty(t, source.Values())

	require.NoError(t, os.WriteFile(path, []byte("\uFEFF# rotated monthly\r\n new \r\n\r\nold"), 0o600))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	require.Equal(t, [][]byte{[]byte("new"), []byte("old")}, source.Values())

	for _, value := range []string{"one", "two"} {
		require.NoError(t, os.WriteFile(path, []byte(value), 0o600))
		require.Equal(t, value, source.First())
	}

	require.NoError(t, os.Remove(path))
	require.Empty(t, source.Values())
}

func TestGenerateKeepsAnExistingSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, Generate(path))
	first := New("", path).First()
	require.Len(t, first, 52)

	require.NoError(t, Generate(path))
	require.Equal(t, first, New("", path).First())
}
