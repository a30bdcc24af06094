//go:build tools

package githubtest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed openapi.cjs
var openAPICheck string

func init() {
	checkExchanges = func(t testing.TB, exchanges []Exchange) {
		if len(exchanges) == 0 {
			return
		}
		input, err := json.Marshal(exchanges)
		require.NoError(t, err)
		node := exec.Command("node", "--eval", openAPICheck)
		node.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(os.Getenv("HOOKCELL_TEST_TOOLS"), "node_modules"))
		node.Stdin = bytes.NewReader(input)
		output, err := node.CombinedOutput()
		require.NoError(t, err, "against GitHub's OpenAPI description:\n%s", output)
	}
}

// ServeGit serves a bare repository to holders of a token, and returns its
// clone address.
func (s *Server) ServeGit(t testing.TB, bare string) string {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Dir(bare), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=app",
	}}
	s.git = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		s.mu.Lock()
		known := s.tokens[token]
		s.mu.Unlock()
		if !known {
			w.Header().Set("Www-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
	return s.site + "/" + filepath.Base(bare)
}
