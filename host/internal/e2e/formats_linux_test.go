//go:build tools

package e2e

import (
	"archive/zip"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

var keepFormat = flag.Bool("keep-format", false, "write the archive of today's format to "+storedFormats)

// inSrv shows the server its folder as /srv, so that it stores no path of the machine.
var inSrv = []string{"unshare", "--map-root-user", "--mount", "sh", "-ec", `mount --bind . /srv; cd /srv; exec "$@"`, "sh"}

const formatAgents = `
defaultModel: {provider: example, model: large, reasoningEffort: high}
repositories: [{name: acme/api, url: /srv/repository}]
agentPresets:
  editor: {type: exec, command: [sh, -c, "echo edited >>README; echo working >&2; echo done"]}
  sleeper: {type: exec, command: [sleep, "600"]}
`

func TestRecordTodaysFormat(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(receiver.Close)
	h := hosttest.Start(t, hosttest.Options{
		SQLite: true, Wrapper: inSrv, Config: fmt.Sprintf(formatConfig, receiver.URL) + formatAgents, Env: formatEnvironment,
	})
	addRulesOfEachKind(t, h)
	addDeliveriesOfEachKind(t, h)
	addSessionsOfEachKind(t, h)
	then := addCallers(t, h)
	h.Stop() // which empties the log into the database
	h.Restart()
	then.Answers = recordAnswers(t, h)
	killWithWorkUnderWay(t, h)

	archive := filepath.Join(t.TempDir(), "today.zip")
	if *keepFormat {
		archive = todaysFormat(t)
	}
	writeArchive(t, archive, h, then)
	requireRowsInEveryTable(t, h)
	openFormat(t, archive)
}

func addRulesOfEachKind(t *testing.T, h *hosttest.Host) {
	shell(t, h.Dir, `wat2wasm "$RULE" -o echo.wasm`, "RULE="+hosttest.Path("host/internal/e2e/testdata/echo.wat"))
	for _, line := range []string{
		"add echo echo.wasm --kind github --event push --capability state.set --capability state.get --agent editor --agent sleeper " +
			"--workspace /usr/share --repository acme/api --permission workspace-write --destination ci --model example/small --idempotency-key add-the-rule-echo-once",
		`update echo --config {"big":9007199254740993}`,
		"limit echo --per-hour 500 --timeout 30s --memory-mib 16",
		"add shadow echo.wasm --kind github --event push --status shadow",
		"add disabled echo.wasm --kind github --status disabled",
		"add careful echo.wasm --kind generic --approval",
		"add ask echo.wasm --kind entrypoint",
	} {
		h.CLI(append([]string{"rules"}, strings.Fields(line)...)...)
	}
}

func addDeliveriesOfEachKind(t *testing.T, h *hosttest.Host) {
	h.Send("ping", "filtered", []byte(`{"zen": "\u0000 é 🪝", "id": 9007199254740993}`))
	h.Send("push", "state", []byte(`{"set": {"key": "greeting", "value": "grüß dich"}}`))
	h.Send("push", "failure", []byte(`{"fail": "on purpose"}`))
	h.Send("push", "refused", echoed("refused", `"permissionPreset": "danger-full-access"`))
	h.Send("issues", "large", fmt.Appendf(nil, `{"lines": [%s0]}`, strings.Repeat(`"a payload with a pack of its own",`, 10_000)))
	status, err := hosttest.Post(h.IngressURL+"/ci", "generic", "nightly", "held", echoed("held", ""))
	require.NoError(t, err)
	require.Equal(t, http.StatusAccepted, status)
	h.AwaitSettled()
	h.CLI("deliveries", "replay", "refused", "--force")
}

func complete(h *hosttest.Host, deliveryID string, flags ...string) {
	id := awaitStatus(h, deliveryID, api.SessionQueued)
	lease := hosttest.Call(h, api.SessionsClaim, api.SessionClaimInput{ID: id}).Lease
	h.CLI(append([]string{"sessions", "complete", id, "--lease", lease, "--result", "the result of " + deliveryID}, flags...)...)
}

func addSessionsOfEachKind(t *testing.T, h *hosttest.Host) {
	commit := shell(t, h.Dir, `git init --quiet repository; cd repository; echo first >README; git add .
		git -c user.name=test -c user.email=test@example.com commit --quiet --message first; git rev-parse HEAD`)
	for _, session := range [][2]string{
		{"succeeded", `"model": {"provider": "example", "model": "small", "maxTokens": 100}`},
		{"succeeded", ""},
		{"failed", ""},
		{"superseded", `"concurrency": {"key": "latest", "mode": "supersede"}`},
		{"successor", `"concurrency": {"key": "latest", "mode": "supersede"}`},
		{"first-in-lane", `"concurrency": {"key": "lane"}`},
		{"second-in-lane", `"concurrency": {"key": "lane"}`},
		{"edited", `"agentPreset": "editor", "permissionPreset": "workspace-write", "checkout": {"repository": "acme/api", "sha": "` + commit + `"}`},
	} {
		h.Send("push", session[0], echoed(session[0], session[1]))
		h.AwaitSettled()
	}
	complete(h, "succeeded", "--tokens", "1234")
	complete(h, "failed", "--error", "on purpose")
	awaitStatus(h, "edited", api.SessionSucceeded)
}

func addCallers(t *testing.T, h *hosttest.Host) recording {
	then := recording{Tokens: map[string]string{}}
	h.CLI("entrypoints", "publish", "ask", "--description", "Ask anything", "--input-schema", `{"type": "object"}`)
	for name, scope := range map[string]api.Scope{"reader": api.ScopeSessionsRead, "revoked": api.ScopeSessionsRead, "caller": api.InvokeScope("ask")} {
		then.Tokens[name] = hosttest.Call(h, api.TokensCreate, api.TokenCreateInput{Name: name, Scopes: []api.Scope{scope}, NeverExpires: true}).Secret
	}
	h.CLI("tokens", "revoke", "revoked", "--yes")
	h.CLI("console")

	caller := &api.Client{URL: entrypointsURL(h), Token: then.Tokens["caller"]}
	reply := apitest.Request(t, caller, http.MethodPost, "/entrypoints/ask/invoke", `{"wait": "0s",`+string(echoed("asked", "")[1:]))
	var task api.Task
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &task), reply.Body)
	then.Task = task.ID
	complete(h, task.ID)
	return then
}

// recordAnswers leaves out what belongs to the process, or changes with time or use.
func recordAnswers(t *testing.T, h *hosttest.Host) map[string]any {
	answers := map[string]any{}
	record := func(path string, volatile ...string) (items []any) {
		answers[path] = getJSON(t, h.Client, path)
		if page, ok := answers[path].(map[string]any); ok {
			items, _ = page["items"].([]any)
		}
		for _, item := range items {
			for _, name := range volatile {
				delete(item.(map[string]any), name)
			}
		}
		return items
	}
	field := func(item any, name string) string { return fmt.Sprint(item.(map[string]any)[name]) }
	record("/v1/audit?limit=500")
	record("/v1/tokens", "lastUsedAt")
	record("/v1/entrypoints", "url")
	for _, rule := range record("/v1/rules", "stats") {
		record("/v1/rules/" + field(rule, "id") + "/versions")
	}
	for _, delivery := range record("/v1/deliveries?limit=500") {
		record("/v1/deliveries/" + field(delivery, "id"))
		record("/v1/deliveries/" + field(delivery, "id") + "/payload")
	}
	for _, session := range record("/v1/sessions?limit=500") {
		record("/v1/sessions/" + field(session, "id"))
		record("/v1/sessions/" + field(session, "id") + "/logs")
	}
	record("/v1/sessions/" + sessionOf(h, "edited").ID + "/diff")
	return answers
}

func killWithWorkUnderWay(t *testing.T, h *hosttest.Host) {
	h.Send("push", "running", echoed("running", `"agentPreset": "sleeper"`))
	awaitStatus(h, "running", api.SessionRunning)
	h.Send("push", "unposted", echoed("unposted", `"reply": {"type": "callback", "destination": "ci"}`))
	complete(h, "unposted")
	h.AwaitSettled()

	// The lock keeps the last delivery out of the database. It is taken between
	// attempts to post, since one that is cut short delays the next for minutes.
	db, err := sql.Open("sqlite", "file:"+filepath.Join(h.Dir, "data", store.File)+"?_txlock=immediate&_busy_timeout=60000&_pragma=wal_autocheckpoint(0)")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	var lock *sql.Tx
	h.Await("a pause between attempts", func() bool {
		lock, err = db.Begin()
		require.NoError(t, err)
		paused, err := store.One(t.Context(), lock, store.Value[bool], `SELECT attempts > 0 AND busy_until = 0
			AND NOT EXISTS (SELECT 1 FROM river_job WHERE kind GLOB '*reply*' AND state = 'running') FROM replies`)
		require.NoError(t, err)
		if !paused {
			require.NoError(t, lock.Rollback())
		}
		return paused
	})
	h.Send("push", "only-in-the-intake", echoed("only in the intake", ""))
	h.Kill()
	require.NoError(t, lock.Rollback())
}

func writeArchive(t *testing.T, path string, h *hosttest.Host, then recording) {
	recorded, err := json.MarshalIndent(then, "", " ")
	require.NoError(t, err)
	files := map[string][]byte{"recording.json": recorded}
	entries, err := os.ReadDir(filepath.Join(h.Dir, "data"))
	require.NoError(t, err)
	for _, entry := range entries {
		if name := entry.Name(); name == "node-name" || strings.HasPrefix(name, store.File) && name != store.File+"-shm" {
			files["data/"+name], err = os.ReadFile(filepath.Join(h.Dir, "data", name))
			require.NoError(t, err)
		}
	}
	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	for name, content := range files {
		for _, local := range []string{filepath.Dir(h.Dir), hosttest.Path(".")} {
			require.False(t, strings.Contains(string(content), local), "%s holds the path %s", name, local)
		}
		member, err := archive.Create(name)
		require.NoError(t, err)
		_, err = member.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
}

func requireRowsInEveryTable(t *testing.T, h *hosttest.Host) {
	db := storetest.OpenAt(t, filepath.Join(h.Dir, "data"), "")
	tables, err := db.Tables(t.Context())
	require.NoError(t, err)
	// The intake holds the pending delivery.
	for _, table := range slices.DeleteFunc(tables, func(table string) bool { return table == "pending_calls" }) {
		rows, err := store.One(t.Context(), db.Read(), store.Value[int64], `SELECT count(*) FROM `+table)
		require.NoError(t, err)
		require.NotZero(t, rows, "give the table %s a row", table)
	}
}
