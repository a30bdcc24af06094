package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/apitest"
)

// notesCLI is the CLI of a server that has the operations on notes.
type notesCLI struct {
	t         *testing.T
	client    *api.Client
	contracts []*api.Contract
	stdin     string
}

type commandResult struct {
	code           int
	stdout, stderr string
}

func startNotes(t *testing.T, scopes ...api.Scope) *notesCLI {
	server := apitest.Start(t)
	client := apitest.Issue(t, server.Admin, "writer", scopes...)
	t.Setenv("HOOKCELL_URL", client.URL)
	t.Setenv("HOOKCELL_TOKEN", client.Token)
	return &notesCLI{t: t, client: client, contracts: server.Options.Pipeline.Contracts(false)}
}

func (c *notesCLI) run(args ...string) commandResult {
	var stdout, stderr strings.Builder
	code := (&app{stdin: strings.NewReader(c.stdin), stdout: &stdout, stderr: &stderr, contracts: c.contracts}).run(c.t.Context(), args)
	return commandResult{code, stdout.String(), stderr.String()}
}

func TestParametersBecomeInput(t *testing.T) {
	c := startNotes(t, api.ScopeAdmin)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("data.json", []byte("\ufeff{\r\n \"n\": 1e400\r\n}\r\n"), 0o600))
	c.stdin = "\x00asm"
	got := c.run("notes", "add", "a", "-", "--text", "one", "--tag", "", "--data", "@data.json", "--folder", "work", "--due", "7d", "--json")
	var note apitest.Note
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &note), got.stderr)
	here, _ := os.Getwd()
	assert.Equal(t, "\x00asm", string(note.Attachment))
	assert.Equal(t, []string{}, note.Tags)
	assert.Equal(t, `{"n":1e400}`, string(note.Data))
	assert.Equal(t, filepath.Join(here, "work"), note.Place.Folder)
	assert.WithinDuration(t, time.Now().Add(-7*24*time.Hour), note.Due, time.Hour)
}

func TestFailuresHaveExitCodes(t *testing.T) {
	c := startNotes(t, api.ScopeRulesRead, api.ScopeRulesWrite)
	c.run("notes", "add", "a", "--text", "one", "--pinned")
	c.stdin = strings.Repeat("x", 4<<20)
	for command, want := range map[string]commandResult{
		"notes break":                          {code: 1, stderr: "Request id: "},
		"notes lst":                            {code: 2, stderr: `unknown command "lst"; did you mean`},
		"note list":                            {code: 2, stderr: `unknown command "note"; did you mean notes?`},
		"--colour notes list":                  {code: 2, stderr: "unknown flag"},
		"notes get":                            {code: 2, stderr: "ID is missing"},
		"notes get a b":                        {code: 2, stderr: `unexpected argument "b"`},
		"notes add b":                          {code: 2, stderr: `"text" not set`},
		"notes add b --text x --text y":        {code: 2, stderr: "it takes one value"},
		"notes add b missing.wasm --text x":    {code: 2, stderr: "FILE: open missing.wasm"},
		"notes add b - --text x":               {code: 2, stderr: "is larger than 3 MiB"},
		"notes add b --text x --data {":        {code: 2, stderr: "--data: not valid JSON"},
		"notes add b --text x --due yesterday": {code: 2, stderr: `--due: "yesterday" is not an age`},
		"notes list --limit ten":               {code: 2, stderr: `--limit: "ten" is not a number`},
		"notes remove a":                       {code: 2, stderr: "Add --yes"},
		"tokens list":                          {code: 3, stderr: "lacks the scope tokens:manage"},
		"notes get b":                          {code: 4, stderr: `no note "b"`},
		"notes remove a -y":                    {code: 5, stderr: "That note is pinned.\nLeave it."},
	} {
		got := c.run(strings.Fields(command)...)
		assert.Equal(t, want.code, got.code, command)
		assert.Contains(t, got.stderr, want.stderr, command)
		assert.Empty(t, got.stdout, command)
	}
}

func TestPeopleGetPrintableTables(t *testing.T) {
	c := startNotes(t, api.ScopeAdmin)
	assert.Equal(t, commandResult{stderr: "Nothing found.\n"}, c.run("notes", "list"))
	const hostile = "\x1b[2Jone\u009b\u202e\nauthor: root"
	assert.Equal(t, "id:     a\ntext:\n  one\n  author: root\ntags:   red, green\nplace:\n  keep: 1h0m0s\nauthor: writer\n",
		c.run("notes", "add", "a", "--text", hostile, "--tag", "red", "--tag", "green", "--keep", "1h").stdout)
	c.run("notes", "add", "b", "--text", "two")
	assert.Equal(t, commandResult{stdout: "ID  TEXT              BY\na   one author: root  writer\n", stderr: "There are more: add --cursor a\n"},
		c.run("notes", "list", "--limit", "1"))
	assert.Contains(t, c.run("notes", "get", "a", "--json").stdout, `"\u001b[2Jone\u009b\u202e\nauthor: root"`)
	assert.Equal(t, "2\n3\n", c.run("notes", "ticks", "--after", "1").stdout)
	assert.Equal(t, "{\"n\":3}\n", c.run("notes", "ticks", "--after", "2", "--json").stdout)
}

func TestLocalServerIsFoundByItsDataFolder(t *testing.T) {
	c := startNotes(t, api.ScopeAdmin)
	data := t.TempDir()
	t.Setenv("HOOKCELL_URL", "")
	t.Setenv("HOOKCELL_TOKEN", "")
	require.NoError(t, os.WriteFile(filepath.Join(data, "admin-url"), []byte(c.client.URL+"\n"), 0o600))
	assert.Contains(t, c.run("whoami", "--data", data).stderr, "there is none in "+filepath.Join(data, "admin-token"))
	require.NoError(t, os.WriteFile(filepath.Join(data, "admin-token"), []byte("\ufeff"+apitest.AdminToken+"\r\n"), 0o600))
	assert.Contains(t, c.run("whoami", "--data", data).stdout, "admin")

	assert.Contains(t, c.run("--data", data, "notes", "add", "a", "--text", "one", "--data", "[1]", "--json").stdout, `"data":[1]`,
		"a global flag is still reachable where a command has one of its name")

	t.Setenv("HOOKCELL_URL", "https://elsewhere.example")
	_, err := (&app{data: data}).client()
	assert.ErrorIs(t, err, api.ErrUnauthenticated, "the local token stays on this machine")
}

func TestEveryCommandHasHelp(t *testing.T) {
	c := &notesCLI{t: t, contracts: api.Contracts()}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		got := c.run(append(strings.Fields(command.CommandPath())[1:], "--help")...)
		assert.Zero(t, got.code, command.CommandPath())
		assert.NotContains(t, got.stdout, "Work with "+command.Name()+"\n", "a group needs a description")
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit((&app{contracts: c.contracts}).commands())
}

func BenchmarkCommandTree(b *testing.B) {
	for b.Loop() {
		(&app{contracts: api.Contracts()}).commands()
	}
}
