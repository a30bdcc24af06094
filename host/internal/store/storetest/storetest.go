// Package storetest gives each test a database of its own: SQLite, or
// PostgreSQL when HOOKCELL_TEST_POSTGRES holds the URL of a server.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/store"
)

// Open returns an empty, migrated database that closes with the test.
func Open(t testing.TB) *store.DB {
	t.Helper()
	return OpenAt(t, t.TempDir(), URL(t))
}

// OpenAt is [store.Open] for a test that restarts a node or runs several.
func OpenAt(t testing.TB, folder, postgresURL string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), folder, postgresURL)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// URL returns the address of a new, empty PostgreSQL schema, or "" when the
// tests run on SQLite.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("HOOKCELL_TEST_POSTGRES")
	if server == "" {
		return ""
	}
	admin, err := sql.Open("pgx", server)
	require.NoError(t, err)
	schema := "test_" + strings.ToLower(rand.Text())
	_, err = admin.Exec("CREATE SCHEMA " + schema)
	require.NoError(t, err)
	t.Cleanup(func() {
		defer admin.Close()
		_, err := admin.Exec("DROP SCHEMA " + schema + " CASCADE")
		require.NoError(t, err)
	})

	address, err := url.Parse(server)
	require.NoError(t, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}
