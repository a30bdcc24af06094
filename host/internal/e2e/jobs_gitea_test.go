//go:build tools

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent/agenttest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
)

// The test has a network of its own, so the port is free.
const giteaURL = "http://127.0.0.1:38300"

const giteaConfig = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = 38300
ROOT_URL = ` + giteaURL + `
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
`

// startGitea starts a real Gitea with the user acme, and returns that user's token.
func startGitea(t *testing.T) string {
	dir := t.TempDir()
	config := filepath.Join(dir, "app.ini")
	require.NoError(t, os.WriteFile(config, []byte(giteaConfig), 0o600))
	gitea := func(line string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "gitea", append([]string{"--config", config, "--work-path", dir}, strings.Fields(line)...)...)
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=root"}
		return command
	}
	var output []byte
	for _, line := range []string{
		"migrate",
		"admin user create --username acme --email acme@example.com --random-password --must-change-password=false",
		"admin user generate-access-token --username acme --scopes all --raw",
	} {
		var err error
		output, err = gitea(line).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	server := gitea("web")
	server.Stdout, server.Stderr = t.Output(), t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	words := strings.Fields(string(output))
	return words[len(words)-1]
}

func TestARealGiteaGetsAComment(t *testing.T) {
	agenttest.Isolate(t, func(t *testing.T) {
		token := startGitea(t)
		h := hosttest.Start(t, hosttest.Options{Env: []string{"GITEA_TOKEN=" + token}, Config: fmt.Sprintf(`
sources: [{source: forge, kind: gitea, path: /gitea, secretEnv: GITHUB_WEBHOOK_SECRET}]
accounts: [{name: bot, kind: gitea, sources: [forge], url: "%[1]s/api/v1", tokenEnv: GITEA_TOKEN}]
repositories: [{name: acme/api, url: "%[1]s/acme/api.git", account: bot}]
agentPresets: {reader: {type: exec, command: [cat, note.txt]}}`, giteaURL)})
		h.CLI("rules", "add", "review", hosttest.GoRule(t, "rules-examples/review"), "--kind", "gitea",
			"--config", `{"repository": "acme/api", "agentPreset": "reader", "checkout": true, "reply": "comment"}`,
			"--agent", "reader", "--repository", "acme/api", "--reply", "comment")

		type object = map[string]any
		client := remote.New(giteaURL+"/api/v1", nil)
		call := func(method, path string, in, out any) error {
			_, err := client.Do(t.Context(), remote.Call{Method: method, Path: path, In: in, Out: out, Header: http.Header{"Authorization": {"token " + token}}})
			return err
		}
		post := func(path string, in object) { require.NoError(t, call(http.MethodPost, path, in, nil)) }
		h.Await("Gitea to answer", func() bool { return !remote.Temporary(call(http.MethodGet, "/version", nil, nil)) })
		post("/user/repos", object{"name": "api", "private": true, "auto_init": true})
		post("/repos/acme/api/hooks", object{"type": "gitea", "active": true, "events": []string{"pull_request", "issue_comment"},
			"config": object{"url": h.IngressURL + "/gitea", "content_type": "form", "secret": hosttest.Secret}})
		post("/repos/acme/api/contents/note.txt", object{"new_branch": "topic", "content": base64.StdEncoding.EncodeToString([]byte("Fine, @acme."))})
		post("/repos/acme/api/pulls", object{"title": "Add a note", "head": "topic", "base": "main"})

		session := awaitPosted(t, h, 1)[0]
		var comments []struct {
			Body string
			URL  string `json:"html_url"`
		}
		require.NoError(t, call(http.MethodGet, "/repos/acme/api/issues/1/comments", nil, &comments))
		require.Len(t, comments, 1)
		assert.Contains(t, comments[0].Body, "Fine, @\u200bacme.")
		assert.Equal(t, comments[0].URL, session.Reply.URL)

		var echoes []api.Delivery
		h.Await("the comment's own event", func() bool {
			echoes = hosttest.Call(h, api.DeliveriesList, api.DeliveryListInput{Event: "issue_comment"}).Items
			return len(echoes) > 0
		})
		stored := hosttest.Call(h, api.DeliveriesPayload, api.PayloadInput{ID: echoes[0].ID})
		echo := abi.Event{Name: "issue_comment", Payload: stored.Payload}
		assert.True(t, origin.Of(abi.Delivery{Kind: "gitea", Event: echo}).Own, "%s", echo.Payload)
	})
}
