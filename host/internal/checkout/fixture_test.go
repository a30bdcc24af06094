//go:build tools

package checkout

import (
	"context"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
)

const token = "token-of-the-forge-0123456789"

// forge is a real git server that wants a password, a clone to feed it from,
// and a manager that lists it.
type forge struct {
	*Manager
	t                  *testing.T
	bare, clone, state string
	// faults answer the next requests in place of git.
	faults chan http.HandlerFunc
}

// files maps paths to contents: "" deletes, and "-> target" makes a link.
type files map[string]string

func newForge(t *testing.T, initial files) *forge {
	root := t.TempDir()
	f := &forge{t: t, bare: root + "/api.git", clone: root + "/clone", state: root + "/checkouts", faults: make(chan http.HandlerFunc, 8)}
	f.git(root, "init", "--quiet", "--bare", "--initial-branch=trunk", f.bare)
	f.git(root, "init", "--quiet", "--initial-branch=trunk", f.clone)
	f.commit("refs/heads/trunk", initial)

	backend := &cgi.Handler{
		Path: f.git(root, "--exec-path") + "/git-http-backend",
		Env:  []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=host"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		select {
		case fault := <-f.faults:
			fault(w, r)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.Manager = NewManager(Options{
		Dir: f.state,
		Repositories: []Repository{
			{Name: "acme/api", URL: server.URL + "/api.git", Account: "forge"},
			{Name: "anonymous", URL: server.URL + "/api.git"},
			{Name: "local", URL: f.bare},
		},
		Credential: func(context.Context, Repository) (Credential, error) { return Credential{"x-access-token", token}, nil },
	})
	return f
}

func (f *forge) git(dir string, args ...string) string {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(f.t, err, "git %v: %s", args, output)
	return strings.TrimSpace(string(output))
}

func (f *forge) write(dir string, changes files) {
	f.t.Helper()
	for name, content := range changes {
		path := filepath.Join(dir, name)
		require.NoError(f.t, os.RemoveAll(path))
		if content == "" {
			continue
		}
		require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(f.t, os.Symlink(target, path))
		} else if strings.HasPrefix(content, "#!") {
			require.NoError(f.t, os.WriteFile(path, []byte(content), 0o755))
		} else {
			require.NoError(f.t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// commit puts changes on top of trunk, and the result at ref on the server.
func (f *forge) commit(ref string, changes files) string {
	f.t.Helper()
	if ref != "refs/heads/trunk" {
		f.git(f.clone, "checkout", "--quiet", "--detach")
		defer f.git(f.clone, "checkout", "--quiet", "--force", "trunk")
	}
	f.write(f.clone, changes)
	f.git(f.clone, "add", "--all", "--force")
	f.git(f.clone, "commit", "--quiet", "--message=Change")
	f.git(f.clone, "push", "--quiet", "--force", f.bare, "HEAD:"+ref)
	return f.git(f.clone, "rev-parse", "HEAD")
}

func (f *forge) prepare(session, sha, ref string) string {
	f.t.Helper()
	require.NoError(f.t, f.Prepare(f.t.Context(), session, abi.Checkout{Repository: "acme/api", SHA: sha, Ref: ref}))
	return f.Path(session)
}

func (f *forge) trunk() string { return f.git(f.bare, "rev-parse", "trunk") }

func (f *forge) read(dir, name string) string {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(f.t, err)
	return string(content)
}
