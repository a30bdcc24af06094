package checkout

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
)

func TestCheck(t *testing.T) {
	sha := strings.Repeat("a1", 20)
	require.NoError(t, Check(abi.Checkout{Repository: "acme/api", SHA: sha, Ref: "refs/pull/7/head", Base: "release/1.x"}))
	require.ErrorContains(t, Check(abi.Checkout{SHA: sha}), "checkout.repository")
	for _, bad := range []string{"", "main", sha[:12], sha + "\n", "--upload-pack=x"} {
		require.ErrorContains(t, Check(abi.Checkout{Repository: "r", SHA: bad}), "checkout.sha", bad)
	}
	for _, bad := range []string{"main", "refs/*", "refs/x:refs/heads/main", "+refs/x", "refs/../x"} {
		require.ErrorContains(t, Check(abi.Checkout{Repository: "r", SHA: sha, Ref: bad}), "checkout.ref", bad)
	}
	for _, bad := range []string{"-x", "a b", "main~1", "main^{tree}", "main@{1}", "a/.b", "a.lock", "a\nb", "@"} {
		require.ErrorContains(t, Check(abi.Checkout{Repository: "r", SHA: sha, Base: bad}), "checkout.base", bad)
	}
}

func TestRepositoryValidate(t *testing.T) {
	for _, url := range []string{"https://git.example/acme/api.git", "/srv/git/api.git", "file:///srv/git/api.git"} {
		require.NoError(t, Repository{Name: "acme/api", URL: url}.Validate())
	}
	for _, url := range []string{"", "git@git.example:acme/api.git", "ext::sh", "api.git", "https://me:hunter22@git.example/api.git"} {
		err := Repository{Name: "acme/api", URL: url}.Validate()
		require.ErrorContains(t, err, "url must", url)
		require.NotContains(t, err.Error(), "hunter22")
	}
}

func TestSessionIDNamesOneFolder(t *testing.T) {
	m := NewManager(Options{Dir: t.TempDir()})
	for _, id := range []string{"", ".", "..", "a/b", "/"} {
		require.ErrorContains(t, m.Remove(id), "not a session id")
	}
	require.NoError(t, m.Remove("never-prepared"))
}
