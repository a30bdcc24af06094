package e2e

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// visitor keeps cookies as a browser does, but follows no redirect.
type visitor struct {
	t      *testing.T
	root   string
	client *http.Client
}

func newVisitor(t *testing.T, h *hosttest.Host) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return visitor{t, h.Client.URL + "/console", &http.Client{Jar: jar, CheckRedirect: stay}}
}

func signedIn(t *testing.T, h *hosttest.Host, token string) visitor {
	v := newVisitor(t, h)
	require.Equal(t, http.StatusSeeOther, v.signIn("", token).Status)
	return v
}

func (v visitor) signIn(query, token string, headers ...string) apitest.Reply {
	return v.request(http.MethodPost, "/sign-in"+query, "token="+url.QueryEscape(token), append(headers, "Content-Type: application/x-www-form-urlencoded")...)
}

func (v visitor) get(path string) apitest.Reply {
	return v.request(http.MethodGet, path, "", "Accept: text/html")
}

func (v visitor) post(path string, headers ...string) apitest.Reply {
	return v.request(http.MethodPost, path, "", headers...)
}

func (v visitor) request(method, path, body string, headers ...string) apitest.Reply {
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.root+path, strings.NewReader(body))
	require.NoError(v.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return apitest.Reply{Status: response.StatusCode, Header: response.Header, Body: string(content)}
}

func TestConsoleSignIn(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{Env: []string{"HOOKCELL_ADMIN_BASE_PATH=/ops"}})
	v := newVisitor(t, h)
	assert.Equal(t, "/ops/console/sign-in?next=%2Fops%2Fconsole%2Frules", v.get("/rules").Header.Get("Location"))
	assert.Equal(t, http.StatusUnauthorized, v.post("/do/rules.disable?id=x").Status)
	assert.Equal(t, http.StatusUnauthorized, v.signIn("", "wrong").Status)

	link := strings.TrimPrefix(strings.TrimSpace(h.CLI("console")), v.root)
	cookie, err := http.ParseSetCookie(v.get(link).Header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	assert.Contains(t, newVisitor(t, h).get(link).Body, "already used")
	assert.Equal(t, http.StatusUnauthorized, apitest.Request(t, &api.Client{URL: h.Client.URL, Token: cookie.Value}, http.MethodGet, "/v1/rules", "").Status)

	overview := v.get("")
	assert.Contains(t, overview.Body, "Three steps to a first session")
	assert.Contains(t, overview.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	assert.NotRegexp(t, `(href|src|action)="/([^o]|o[^p])`, overview.Body, "every address is under the base path")

	assert.Equal(t, http.StatusSeeOther, v.post("/sign-out").Status)
	assert.Equal(t, http.StatusUnauthorized, v.request(http.MethodGet, "/rules", "", "Cookie: "+cookie.Name+"="+cookie.Value).Status)

	for next, want := range map[string]string{
		"/ops/console/rules?status=shadow": "/ops/console/rules?status=shadow",
		"//elsewhere.invalid/":             "/ops/console",
		"/ops/console/../v1/tokens":        "/ops/console",
	} {
		assert.Equal(t, want, v.signIn("?next="+url.QueryEscape(next), hosttest.Token+"\n").Header.Get("Location"))
	}
	assert.Contains(t, v.signIn("", hosttest.Token, "X-Forwarded-Proto: https").Header.Get("Set-Cookie"), "; Secure")
}

func TestConsoleKeepsToScopesAndItsOrigin(t *testing.T) {
	h := hosttest.Start(t, hosttest.Options{})
	h.AddReview("review", nil, "--approval")
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	h.AwaitSettled()
	id := h.Sessions()[0].ID
	approve := "/do/sessions.approve?id=" + id

	pages := map[string]api.Scope{
		"/deliveries": api.ScopeDeliveriesRead, "/deliveries/1": api.ScopeDeliveriesRead, "/sources": api.ScopeDeliveriesRead,
		"/deliveries/1/outline": api.ScopePayloadsRead, "/deliveries/1/payload": api.ScopePayloadsRead,
		"/rules": api.ScopeRulesRead, "/rules/review": api.ScopeRulesRead, "/rules/review/grants": api.ScopeRulesRead,
		"/sessions": api.ScopeSessionsRead, "/sessions/" + id: api.ScopeSessionsRead, "/sessions/" + id + "/diff": api.ScopeSessionsRead,
		"/tokens": api.ScopeTokensManage, "/audit": api.ScopeAuditRead, "": "",
		"/rules/review/logs": "two scopes", "/deliveries/1/explanation": "two scopes",
	}
	for i, scope := range []api.Scope{
		api.ScopeDeliveriesRead, api.ScopePayloadsRead, api.ScopeRulesRead, api.ScopeSessionsRead, api.ScopeTokensManage, api.ScopeAuditRead,
	} {
		name := fmt.Sprint("reader-", i)
		v := signedIn(t, h, apitest.Issue(t, h.Client, name, scope).Token)
		for path, needed := range pages {
			reply, want := v.get(path), http.StatusForbidden
			if needed == scope || needed == "" {
				want = http.StatusOK
			}
			assert.Equal(t, want, reply.Status, "%s with %s", path, scope)
			assert.NotContains(t, reply.Body, "/do/sessions.", "%s with %s", path, scope)
		}
		assert.Equal(t, http.StatusForbidden, v.post(approve).Status)
		h.CLI("tokens", "revoke", name, "--yes")
		assert.Equal(t, http.StatusSeeOther, v.get("").Status, "a sign-in ends with its token")
	}

	admin := signedIn(t, h, hosttest.Token)
	for _, foreign := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: " + h.IngressURL} {
		assert.Equal(t, http.StatusForbidden, admin.post(approve, foreign).Status, foreign)
		assert.Equal(t, http.StatusForbidden, admin.signIn("", hosttest.Token, foreign).Status, foreign)
	}
	assert.Equal(t, http.StatusNotFound, admin.get(approve).Status)
	assert.Equal(t, http.StatusNotFound, admin.post("/do/sessions.claim?id="+id).Status)
	require.Equal(t, api.SessionHeld, h.Sessions()[0].Status)

	assert.Contains(t, admin.post(approve, "Sec-Fetch-Site: same-origin").Body, "Approved: Review acme/api#1")
	entry := hosttest.Call(h, api.AuditList, api.AuditListInput{}).Items[0]
	assert.Equal(t, []string{"sessions.approve", id, "console", "ok"}, []string{entry.Operation, entry.Target, entry.Surface, entry.Outcome})
}

func TestConsoleNamesWhatIsWrongWithAnAddress(t *testing.T) {
	v := signedIn(t, hosttest.Start(t, hosttest.Options{}), hosttest.Token)
	for path, want := range map[string]string{
		"/nowhere": "no such page", "/rules/none": `rule "none"`, "/sessions/none": "none", "/deliveries/7": "7",
		"/deliveries?cursor=x": "did not come from this list", "/deliveries?since=soon": "since", "/sessions?status=odd": "status",
		"/audit?limit=501": "limit", "/deliveries/1/outline?pointer=x": "not a JSON pointer",
	} {
		reply := v.get(path)
		assert.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, reply.Status, path)
		_, problem, _ := strings.Cut(html.UnescapeString(reply.Body), "<h1>")
		problem, _, _ = strings.Cut(problem, "</h1>")
		assert.Contains(t, strings.ToLower(problem), strings.ToLower(want), path)
	}
}

func TestConsoleSendsALongTranscriptInParts(t *testing.T) {
	h := scriptHost(t, `for part in 1 2 3 4 5 6 7 8; do seq 20000; seq 20000 >&2; done; exit 1`, map[string]any{})
	h.Send("pull_request", "first", hosttest.PullRequest(t, 1))
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionFailed: 1})
	id := h.Sessions()[0].ID
	v := signedIn(t, h, hosttest.Token)
	parts, entries, after := 0, 0, ""
	for more := true; more; parts++ {
		body := v.get("/sessions/" + id + "?after=" + after).Body
		_, after, _ = strings.Cut(body, `data-after="`)
		after, _, _ = strings.Cut(after, `"`)
		entries, more = entries+strings.Count(body, "<li data-type="), strings.Contains(body, `data-refresh="1"`)
	}
	assert.Greater(t, parts, 1)
	assert.Equal(t, strings.Count(h.CLI("sessions", "logs", id, "--json"), "\n"), entries)
	assert.NotContains(t, h.Log(), "[ERROR]")
}

// scriptedAgent is the config of the preset "scripted", whose every word is text.
func scriptedAgent(t *testing.T, text string) string {
	script, err := os.ReadFile("testdata/console/agent.sh")
	require.NoError(t, err)
	quoted, err := json.Marshal(text)
	require.NoError(t, err)
	return fmt.Sprintf("agentPresets: {scripted: {type: acp, command: [/bin/sh, -c, %q, sh, %q]}}\n", script, quoted)
}

// hostileHost has put markup that points at lure into everything that a sender,
// a rule or an agent can write. It returns the pages that show it.
func hostileHost(t *testing.T, lure string) (h *hosttest.Host, pages []string) {
	const script = `<script>alert(1)</script>`
	markup := script + `"'><img src=` + lure + ` onerror=alert(1)>`
	text := markup + "\x1b[31m\u202e\n\n[link](javascript:alert(1)) <javascript:alert(1)> ![image](" + lure + ")\n\n" +
		`</textarea></title></pre><iframe src="` + lure + `"></iframe><style>@import "` + lure + `";</style> &#27;[2J`
	h = hosttest.Start(t, hosttest.Options{Config: scriptedAgent(t, text)})
	config, err := json.Marshal(map[string]string{"workspacePath": h.Workspace, "note": text})
	require.NoError(t, err)
	h.CLI("rules", "add", "parrot", hosttest.GoRule(t, "host/internal/e2e/testdata/parrot"), "--kind", "github", "--config",
		strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(config)),
		"--agent", "scripted", "--permission", "workspace-write", "--workspace", h.Workspace, "--model", markup)
	for _, fail := range []bool{false, true} {
		payload, err := json.Marshal(map[string]any{"text": text, "fail": fail, "key": markup, text: []string{text}})
		require.NoError(t, err)
		h.Send(script, fmt.Sprint(markup, fail), payload)
	}
	awaitSessionCounts(h, map[api.SessionStatus]int64{api.SessionSucceeded: 1})
	h.AwaitSettled()
	return h, []string{
		"", "/deliveries", "/deliveries?event=" + url.QueryEscape(text), "/deliveries/1", "/deliveries/2", "/sessions", "/sessions/" + h.Sessions()[0].ID,
		"/rules/parrot", "/rules/parrot/grants", "/rules/parrot/logs", "/rules/parrot/versions", "/rules/parrot/update",
	}
}

func TestConsoleShowsHostileContentAsText(t *testing.T) {
	h, pages := hostileHost(t, "http://lure.invalid/x")
	v := signedIn(t, h, hosttest.Token)
	for _, path := range append(pages, "/deliveries/1/outline", "/deliveries/1/explanation", "/deliveries/2/explanation") {
		reply := v.get(path)
		require.Equal(t, http.StatusOK, reply.Status, path)
		assert.Contains(t, reply.Body, "&lt;script&gt;alert(1)", path)
		for _, raw := range []string{"<script>", "<img src=h", `src="http`, "<iframe", "<style", `="javascript:`, "\x1b", "\u202e"} {
			assert.NotContains(t, reply.Body, raw, path)
		}
	}
	download := v.get("/deliveries/1/payload").Header
	assert.Equal(t, "application/octet-stream", download.Get("Content-Type"))
	assert.Equal(t, "attachment; filename=delivery-1.json", download.Get("Content-Disposition"))
}
