//go:build tools

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// browse runs a script of testdata/console in headless Chromium.
func browse(t *testing.T, h *hosttest.Host, script string, env ...string) {
	chromium, err := exec.LookPath("chromium")
	require.NoError(t, err, "run .ci/install")
	runClient(t, h, "../console/"+script, append(env,
		"CHROMIUM="+chromium, "HOME="+t.TempDir(), "INGRESS_URL="+h.IngressURL, "SECRET="+hosttest.Secret,
		"SAMPLE="+hosttest.Path("rules-examples/review/pull_request.json"))...)
}

func TestBrowserFollowsADeliveryToItsResult(t *testing.T) {
	repository := t.TempDir()
	git := exec.Command("sh", "-ec", `git init -q -b main; echo first >notes.txt; git add .
		git -c user.name=test -c user.email=test@example.com commit -qm first; git update-ref refs/pull/42/head HEAD; git rev-parse HEAD`)
	git.Dir, git.Env = repository, []string{"PATH=" + os.Getenv("PATH")}
	sha, err := git.Output()
	require.NoError(t, err)
	h := hosttest.Start(t, hosttest.Options{
		Config: scriptedAgent(t, "Looks **sound**.") + fmt.Sprintf("repositories: [{name: acme/api, url: %q}]", repository),
	})
	browse(t, h, "journey.cjs", "MODULE="+hosttest.GoRule(t, "rules-examples/review"), "SHA="+string(bytes.TrimSpace(sha)))
}

func TestBrowserManagesRulesAndTokens(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil)
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	browse(t, h, "manage.cjs")
}

func TestBrowserLoadsNothingThatContentAsksFor(t *testing.T) {
	lure := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the browser asked for %s", r.URL) }))
	defer lure.Close()
	h, pages := hostileHost(t, lure.URL)
	browse(t, h, "hostile.cjs", "PAGES="+strings.Join(pages, " "))
}

func TestBrowserUnfoldsTheLargestPayload(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	items := strings.Repeat(`{"a/b":"`+strings.Repeat("x", 89)+`"},`, 200_000)
	h.Send("push", "large", fmt.Appendf(nil, `{"items":[%s9007199254740993],"text":"%s"}`, items, strings.Repeat("y", 5_000_000)))
	browse(t, h, "payload.cjs")
}
