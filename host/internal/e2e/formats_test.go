package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

// storedFormats holds an archive for each format of the database, named by its
// last migration: a data folder as SIGKILL left it, and a [recording]. An
// archive never changes once its format is released. To add one, run
//
//	go test -tags tools -run TestRecordTodaysFormat ./host/internal/e2e -keep-format
const storedFormats = "testdata/formats"

// recording is what a host knew before it was killed.
type recording struct {
	// Answers holds the answer to a GET of each path.
	Answers map[string]any
	// Tokens holds each token's secret by its name.
	Tokens map[string]string
	// Task is the id of a call to the entrypoint ask.
	Task string
}

// formatConfig lifts retention, since an archive grows older. Its argument is
// the address for callbacks.
const formatConfig = `
admin: {auditRetention: 0}
retention: {deliveries: 0, sessions: 0, sessionLogs: 0, sessionFiles: 0}
sources:
  - {source: primary-github, kind: github, path: /github, secretEnv: GITHUB_WEBHOOK_SECRET}
  - {source: ci, kind: generic, path: /ci, secretEnv: GITHUB_WEBHOOK_SECRET}
workspaces: {roots: [/usr/share]}
destinations: [{name: ci, url: %q, secretEnv: CALLBACK_SECRET}]
`

var formatEnvironment = []string{"CALLBACK_SECRET=whsec_YSBjYWxsYmFjayBzZWNyZXQgZm9yIHRlc3RzIG9ubHk="}

// echoed is a payload that the rule in echo.wat answers with a session for the
// inbox. More holds members that add to that answer or replace its own.
func echoed(title, more string) []byte {
	answer := map[string]any{
		"workspacePath": "/usr/share", "title": title, "prompt": "Über\n\t\"" + title + "\" 🪝", "agentPreset": "standard", "permissionPreset": "read-only",
	}
	if err := json.Unmarshal([]byte("{"+more+"}"), &answer); err != nil {
		panic(err)
	}
	if answer["checkout"] != nil {
		delete(answer, "workspacePath")
	}
	payload, _ := json.Marshal(map[string]any{"input": answer})
	return payload
}

// getJSON returns a stream as the list of its events.
func getJSON(t *testing.T, client *api.Client, path string) (answer any) {
	reply := apitest.Request(t, client, http.MethodGet, path, "")
	require.Equal(t, http.StatusOK, reply.Status, "%s: %s", path, reply.Body)
	if reply.Header.Get("Content-Type") == "text/event-stream" {
		var events []string
		for line := range strings.Lines(reply.Body) {
			if event, ok := strings.CutPrefix(line, "data:"); ok {
				events = append(events, event)
			}
		}
		reply.Body = "[" + strings.Join(events, ",") + "]"
	}
	decodeExactly(t, strings.NewReader(reply.Body), &answer)
	return answer
}

func decodeExactly(t *testing.T, text io.Reader, into any) {
	decoder := json.NewDecoder(text)
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(into))
}

// holds reports whether now has all that was there then. It may have more members and items.
func holds(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for name, value := range then {
			if !holds(object[name], value) {
				return false
			}
		}
		return object != nil
	case []any:
		rest, _ := now.([]any)
		for _, item := range then {
			at := slices.IndexFunc(rest, func(candidate any) bool { return holds(candidate, item) })
			if at < 0 {
				return false
			}
			rest = rest[at+1:]
		}
		return true
	}
	return now == then
}

func sessionOf(h *hosttest.Host, deliveryID string) api.Session {
	for _, s := range h.Sessions() {
		if s.Provenance.DeliveryID == deliveryID {
			return s
		}
	}
	return api.Session{}
}

func awaitStatus(h *hosttest.Host, deliveryID string, status api.SessionStatus) string {
	h.Await(fmt.Sprint("the session of ", deliveryID, " to be ", status), func() bool { return sessionOf(h, deliveryID).Status == status })
	return sessionOf(h, deliveryID).ID
}

func todaysFormat(t *testing.T) string {
	migrations, err := os.ReadDir("../store/migrations")
	require.NoError(t, err)
	return fmt.Sprintf("%s/%d.zip", storedFormats, len(migrations))
}

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	require.FileExists(t, todaysFormat(t), "a new migration needs an archive: see storedFormats")
	archives, err := filepath.Glob(storedFormats + "/*.zip")
	require.NoError(t, err)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) { openFormat(t, archive) })
	}
}

func openFormat(t *testing.T, archive string) {
	files, err := zip.OpenReader(archive)
	require.NoError(t, err)
	defer files.Close()
	recorded, err := files.Open("recording.json")
	require.NoError(t, err)
	var then recording
	decodeExactly(t, recorded, &then)
	data, err := fs.Sub(files, "data")
	require.NoError(t, err)

	for _, way := range []string{"in place", "restored"} {
		t.Run(way, func(t *testing.T) {
			callbacks := make(chan string, 16)
			receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				callbacks <- string(body)
			}))
			t.Cleanup(receiver.Close)
			h := hosttest.New(t, hosttest.Options{Config: fmt.Sprintf(formatConfig, receiver.URL), Env: formatEnvironment, SQLite: way == "in place"})
			if way == "in place" {
				require.NoError(t, os.CopyFS(filepath.Join(h.Dir, "data"), data))
			} else {
				require.NoError(t, os.CopyFS(filepath.Join(h.Dir, "backup"), data))
				h.CLI("restore", "backup")
			}
			h.Restart()

			for path, answer := range then.Answers {
				if now := getJSON(t, h.Client, path); !holds(now, answer) {
					assert.Equal(t, answer, now, path)
				}
			}
			checkUnfinishedWork(t, h, callbacks)
			checkHiddenState(t, h, then)
			h.Stop()
		})
	}
	t.Run("schema", func(t *testing.T) {
		old := t.TempDir()
		require.NoError(t, os.CopyFS(old, data))
		require.Equal(t, schemaOf(t, t.TempDir()), schemaOf(t, old), "a migration was edited: add a new one instead")
	})
}

func checkUnfinishedWork(t *testing.T, h *hosttest.Host, callbacks <-chan string) {
	awaitStatus(h, "only-in-the-intake", api.SessionQueued)
	awaitStatus(h, "running", api.SessionInterrupted)
	unposted := api.SessionRef{ID: sessionOf(h, "unposted").ID}
	h.Await("the reply", func() bool { return hosttest.Call(h, api.SessionsGet, unposted).Reply.Status == api.ReplyPosted })
	require.Contains(t, <-callbacks, `"result":"the result of unposted"`)

	first, second := sessionOf(h, "first-in-lane").ID, sessionOf(h, "second-in-lane").ID
	h.CLIError("sessions", "claim", second)
	h.CLI("sessions", "cancel", first)
	h.CLI("sessions", "claim", second)
	h.CLI("sessions", "approve", sessionOf(h, "held").ID)
}

// checkHiddenState covers what no GET shows.
func checkHiddenState(t *testing.T, h *hosttest.Host, then recording) {
	h.Send("push", "succeeded", echoed("again", ""))
	h.Send("push", "new", append([]byte(`{"get": {"key": "greeting"},`), echoed("", "")[1:]...))
	h.AwaitSettled()
	require.Equal(t, 1, sessionsByDelivery(h)["succeeded"])
	require.Equal(t, "grüß dich", sessionOf(h, "new").Title, "the rule's state")

	require.Equal(t, http.StatusOK, statusOf(h, "/v1/sessions", then.Tokens["reader"]))
	require.Equal(t, http.StatusForbidden, statusOf(h, "/v1/rules", then.Tokens["reader"]))
	require.Equal(t, http.StatusUnauthorized, statusOf(h, "/v1/sessions", then.Tokens["revoked"]))
	task := getJSON(t, &api.Client{URL: entrypointsURL(h), Token: then.Tokens["caller"]}, "/tasks/"+then.Task)
	require.Subset(t, task, map[string]any{"status": "succeeded", "output": "the result of " + then.Task})
}

// schemaOf migrates a folder's database, and returns how each part of it is defined.
func schemaOf(t *testing.T, folder string) []string {
	schema, err := store.All(t.Context(), storetest.OpenAt(t, folder, "").Read(), store.Value[string],
		`SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND tbl_name NOT GLOB 'goose_*' AND tbl_name NOT GLOB 'river_*' ORDER BY name`)
	require.NoError(t, err)
	return schema
}
