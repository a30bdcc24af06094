package account

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/account/githubtest"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/sources"
)

func openSet(t *testing.T, c Config) (*Set, *redact.Secrets) {
	t.Setenv("TEST_TOKEN", githubtest.Token)
	c.Name, c.Sources = "bot", []string{"hooks"}
	if c.AppID == 0 {
		c.TokenEnv = "TEST_TOKEN"
	}
	require.NoError(t, c.Validate())
	secrets := &redact.Secrets{}
	set, err := NewSet([]Config{c}, secrets)
	require.NoError(t, err)
	return set, secrets
}

func comment(sender, issue string) abi.Delivery {
	payload := `{"repository": {"full_name": "acme/api"}, "sender": {"login": "` + sender + `"}, "issue": ` + issue + `}`
	return abi.Delivery{Kind: "github", Source: "hooks", Event: abi.Event{Name: "issue_comment", Payload: []byte(payload)}}
}

func TestPermission(t *testing.T) {
	github := githubtest.New(t)
	github.Update(func(s *githubtest.State) {
		s.Permissions = map[string]string{"owner": "admin", "writer": "write", "reader": "read"}
	})
	set, _ := openSet(t, Config{Kind: "github", URL: github.URL + "/"})
	for sender, want := range map[string]bool{"owner": true, "writer": true, "reader": false, "stranger": false, "x/../owner": false} {
		got, err := set.Permission(t.Context(), comment(sender, `{"number": 1}`))
		require.NoError(t, err)
		assert.Equal(t, want, got.CanWrite, sender)
	}

	notFound := githubtest.Fault{Status: http.StatusNotFound}
	github.Fail("GET /permission", notFound, notFound)
	got, err := set.Permission(t.Context(), comment("ghost", `{}`))
	require.NoError(t, err)
	assert.Equal(t, Permission{User: "ghost", Permission: "none"}, got)

	github.Fail("GET /acme/api", notFound)
	_, err = set.Permission(t.Context(), comment("owner", `{}`))
	assert.ErrorContains(t, err, "GET /repos/acme/api: 404", "a token that cannot see the repository is no verdict on the sender")
}

func TestHead(t *testing.T) {
	github := githubtest.New(t)
	set, _ := openSet(t, Config{Kind: "github", URL: github.URL})
	head := func(issue, repository string) Head {
		github.Update(func(s *githubtest.State) {
			s.MainSHA, s.Pull = "aaa", githubtest.Pull{SHA: "bbb", Branch: "topic", Repository: repository}
		})
		got, err := set.Head(t.Context(), comment("writer", issue))
		require.NoError(t, err)
		return got
	}
	const pull = `{"number": 1, "pull_request": {}}`
	assert.Equal(t, Head{SHA: "aaa", Branch: "main"}, head(`{"number": 1}`, ""))
	assert.Equal(t, Head{SHA: "bbb", Branch: "topic", PullRequest: true, Base: "main", State: "open"}, head(pull, "acme/api"))
	assert.True(t, head(pull, "stranger/api").Fork)

	_, err := set.Head(t.Context(), abi.Delivery{Source: "other"})
	assert.ErrorContains(t, err, `no account answers source "other"`)
}

func TestAnAppMintsTokensAsNeeded(t *testing.T) {
	github := githubtest.New(t)
	set, secrets := openSet(t, Config{Kind: "github", URL: github.URL, AppID: 12, PrivateKeyFile: github.InstallApp(t)})
	credential, err := set.Credential(t.Context(), checkout.Repository{Name: "acme/api", Account: "bot"})
	require.NoError(t, err)
	assert.Equal(t, "x-access-token", credential.Username)
	assert.Equal(t, redact.Mark, secrets.Redact(credential.Password))

	ask := func() error { _, err := set.Permission(t.Context(), comment("writer", `{}`)); return err }
	require.NoError(t, ask())
	minted := github.Exchanges("POST /access_tokens")
	require.Len(t, minted, 1)
	assert.JSONEq(t, `{"repositories": ["api"]}`, string(minted[0].Request))

	github.RevokeTokens()
	assert.True(t, remote.Temporary(ask()))
	assert.NoError(t, ask())

	_, err = set.Credential(t.Context(), checkout.Repository{Name: "acme/web", Account: "bot"})
	assert.EqualError(t, err, "the GitHub App is not installed on acme/web")
}

func TestValidateNamesTheKey(t *testing.T) {
	endpoints := []sources.Config{{Source: "hooks", Kind: "github"}}
	first := Config{Name: "a", Kind: "github", TokenEnv: "T", Sources: []string{"hooks"}}
	for want, second := range map[string]Config{
		"kind must be github, gitlab, gitea or slack": {Name: "b", Kind: "jira"},
		"set one of tokenEnv and tokenFile":           {Name: "b", Kind: "slack"},
		"a GitHub App needs both":                     {Name: "b", Kind: "github", AppID: 1},
		"url must be an https or http address":        {Name: "b", Kind: "gitea", TokenEnv: "T"},
		`name "a" is used twice`:                      first,
		`sources: there is no slack source "hooks"`:   {Name: "b", Kind: "slack", TokenEnv: "T", Sources: first.Sources},
		`sources: "hooks" already has an account`:     {Name: "b", Kind: "github", TokenEnv: "T", Sources: first.Sources},
	} {
		assert.ErrorContains(t, Validate([]Config{first, second}, endpoints, nil), "accounts[1]: "+want)
	}
	assert.ErrorContains(t, Validate([]Config{first}, endpoints, []checkout.Repository{{Name: "acme/api", Account: "b"}}), "repositories[0]: account:")
	assert.ErrorContains(t, Validate([]Config{first}, endpoints, []checkout.Repository{{Name: "api", Account: "a"}}), "repositories[0]: name")
}
