package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/units"
)

func TestMain(m *testing.M) {
	os.Clearenv()
	m.Run()
}

func write(t *testing.T, yaml string) string {
	file := filepath.Join(t.TempDir(), "hookcell.yaml")
	require.NoError(t, os.WriteFile(file, []byte(yaml), 0o600))
	return file
}

func load(t *testing.T, yaml string) Config {
	t.Helper()
	c, err := Load(write(t, yaml), nil)
	require.NoError(t, err)
	c.File = ""
	return c
}

func TestDefaults(t *testing.T) {
	t.Chdir(t.TempDir())
	c, err := Load("", nil)
	require.NoError(t, err)
	data, err := filepath.Abs("data")
	require.NoError(t, err)

	require.Equal(t, data, c.Data)
	require.Equal(t, []string{"127.0.0.1:3080", "127.0.0.1:3081", "127.0.0.1:3082"}, []string{c.Admin.Listen, c.Ingress.Listen, c.Entrypoints.Listen})
	require.Equal(t, []string{filepath.Join(data, "workspaces")}, c.Workspaces.Roots)
	require.Equal(t, filepath.Join(data, "github-secret"), c.Sources[0].SecretFile)
	for _, empty := range []string{"", "# nothing yet\n", "limits:\nsources:\nagentPresets:\nadmin:\n"} {
		require.Equal(t, c, load(t, empty), "%q", empty)
	}

	t.Setenv("GITHUB_WEBHOOK_SECRET", "set")
	require.Equal(t, "GITHUB_WEBHOOK_SECRET", load(t, "").Sources[0].SecretEnv)
	require.Empty(t, load(t, "sources: []").Sources)
}

func TestAFileAddsToTheDefaults(t *testing.T) {
	c := load(t, `
limits: {rule: {memory: 64MiB}, sessions: {timeout: 1h30m, tokensPerDay: 2e6}}
retention: {deliveries: 7d, journalSize: 0, sessions: 0}
agentPresets: {gpt-5.1: {type: exec, command: [agent]}}
sources: [{source: ci, kind: gitlab, path: /ci, secretEnv: CI, maxBodyBytes: 1024}]`)

	require.Equal(t, 64*units.MiB, c.Limits.Rule.Memory)
	require.Equal(t, 2*time.Second, c.Limits.Rule.Timeout)
	require.Equal(t, 90*time.Minute, c.Limits.Sessions.Timeout)
	require.EqualValues(t, 2_000_000, c.Limits.Sessions.TokensPerDay)
	require.Equal(t, 7*24*time.Hour, c.Retention.Deliveries)
	require.Zero(t, c.Retention.Sessions)
	require.Equal(t, map[string]agent.Preset{"standard": {Type: "inbox"}, "gpt-5.1": {Type: "exec", Command: []string{"agent"}}}, c.AgentPresets)
	require.Len(t, c.Sources, 1)
	require.EqualValues(t, 1024, c.Sources[0].BodyLimit())
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	t.Setenv("HOOKCELL_CONFIG", write(t, `{ingress: {listen: "file:1"}, admin: {listen: "file:2", basePath: /file}, entrypoints: {listen: "file:3"}}`))
	t.Setenv("HOOKCELL_INGRESS_LISTEN", "environment:1")
	t.Setenv("HOOKCELL_ADMIN_LISTEN", "environment:2")
	t.Setenv("HOOKCELL_ENTRYPOINTS_LISTEN", "")
	c, err := Load("", map[string]string{"ingress.listen": "flag:1"})
	require.NoError(t, err)
	require.Equal(t, []string{"flag:1", "environment:2", "file:3", "/file"}, []string{c.Ingress.Listen, c.Admin.Listen, c.Entrypoints.Listen, c.Admin.BasePath})

	require.Empty(t, load(t, "").Admin.BasePath, "a named file replaces HOOKCELL_CONFIG")
}

func TestTheEnvironmentReachesCamelCaseKeys(t *testing.T) {
	want := load(t, `
journal: {enabled: false}
workspaces: {roots: [/a, /b]}
defaultModel: {provider: p, model: "4", reasoningEffort: high}
admin: {tls: {certFile: c, keyFile: k}}
limits: {rule: {totalMemory: 2GiB}, sessions: {perRulePerHour: 7, tokensPerDay: 9, timeout: 2d}}`)
	for name, value := range map[string]string{
		"JOURNAL_ENABLED": "false", "WORKSPACES_ROOTS": "/a, /b", "ADMIN_TLS_CERT_FILE": "c", "ADMIN_TLS_KEYFILE": "k",
		"DEFAULT_MODEL_PROVIDER": "p", "DEFAULTMODEL_MODEL": "4", "DEFAULT_MODEL_REASONING_EFFORT": "high",
		"LIMITS_RULE_TOTAL_MEMORY": "2GiB", "LIMITS_SESSIONS_PER_RULE_PER_HOUR": "7", "LIMITS_SESSIONS_TOKENSPERDAY": "9", "LIMITS_SESSIONS_TIMEOUT": "2d",
	} {
		t.Setenv("HOOKCELL_"+name, value)
	}
	require.Equal(t, want, load(t, ""))
}

func TestVariablesThatAreNotKeys(t *testing.T) {
	for _, name := range []string{"HOOKCELL_TOKEN", "HOOKCELL_URL", "HOOKCELL_INGRESS_SERVICE_HOST", "HOOKCELL_ADMIN_PORT_3080_TCP", "HOOKCELL_INGRESS_SECRET"} {
		t.Setenv(name, "value")
	}
	file := write(t, "sources: [{source: a, kind: github, path: /a, secretEnv: HOOKCELL_INGRESS_SECRET}]")
	_, err := Load(file, nil)
	require.NoError(t, err)

	for name, message := range map[string]string{
		"HOOKCELL_LIMITS_SESSIONS_PER_DAYS": "HOOKCELL_LIMITS_SESSIONS_PER_DAYS matches no key",
		"HOOKCELL_DATABASE_URL":             "HOOKCELL_DATABASE_URL matches no key",
		"HOOKCELL_SOURCES":                  "HOOKCELL_SOURCES matches no key",
		"HOOKCELL_DEFAULT_MODEL_EFFORT":     "HOOKCELL_DEFAULT_MODEL_EFFORT matches no key",
		"HOOKCELL_LIMITS_SESSIONS_PER_DAY":  `limits.sessions.perDay: "many" is not a whole number`,
		"HOOKCELL_JOURNAL_ENABLED":          `journal.enabled: "many" is not true or false`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "many")
			_, err := Load(file, nil)
			require.ErrorContains(t, err, message)
		})
	}
}

func TestABadFileNamesTheCause(t *testing.T) {
	for yaml, message := range map[string]string{
		"limts: {}\nlog: {colour: true}":                         "unknown key limts, log.colour",
		"limits: {sessions: {perday: 1}}":                        "unknown key limits.sessions.perday",
		"limits.sessions.perDay: 1":                              "unknown key limits.sessions.perDay",
		"sources: [{source: a, secret: hunter2}]":                "unknown key sources[0].secret",
		"agentPresets: {a: {type: inbox, cmd: x}}":               "unknown key agentPresets[a].cmd",
		"data: a\ndata: b":                                       `line 2: mapping key "data" already defined`,
		"log:\n\tlevel: debug":                                   "line 2",
		"- a list":                                               "line 1",
		"data: ' '":                                              "data must name a folder",
		"database: mysql://app:hunter2@db":                       "database must be empty for SQLite, or a postgres:// URL",
		"log: {level: loud}":                                     `log.level must be debug, info, warn or error, got "loud"`,
		"log: debug":                                             `log: expected a section of keys, got "debug"`,
		"ingress: {listen: 3081}":                                "ingress.listen: expected text, got 3081",
		"ingress: {listen: localhost}":                           "ingress.listen must be host:port",
		"ingress: {only: true}":                                  "ingress.only needs",
		"admin: {tls: {certFile: c}}":                            "admin.tls: set both certFile and keyFile",
		"journal: {enabled: perhaps}":                            `journal.enabled: "perhaps" is not true or false`,
		"defaultModel: {model: m}":                               "defaultModel needs both",
		"workspaces: {roots: /srv}":                              `workspaces.roots: expected a list, got "/srv"`,
		"agentPresets: {a: {type: exec}}":                        "agentPresets.a: command must name a program",
		"limits: {rule: {timeout: 2}}":                           `limits.rule.timeout: "2" is not a duration`,
		"limits: {rule: {memory: lots}}":                         `limits.rule.memory: "lots" is not a size`,
		"limits: {sessions: {perDay: 1.5}}":                      "limits.sessions.perDay: 1.5 is not a whole number",
		"limits: {sessions: {perDay: 0}}":                        "limits.sessions: perDay must be at least 1",
		"limits: {sessions: {perDay: 18446744073709551615}}":     "limits.sessions.perDay: 18446744073709551615 is too large",
		"retention: {sessions: 7d}":                              "retention: sessions must be at least 31d",
		"repositories: [{name: a, url: /a}, {name: a, url: /b}]": `repositories[1]: the name "a" is used twice`,
	} {
		file := write(t, yaml)
		_, err := Load(file, nil)
		if assert.ErrorContains(t, err, message, yaml) {
			assert.ErrorContains(t, err, file)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	_, err := Load("absent.yaml", nil)
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const clean = "journal:\n  enabled: false\nlimits:\n  sessions:\n    perDay: 5\n"
	for _, saved := range []string{
		"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), "---\n" + clean + "\n\n",
		strings.NewReplacer("false", `"false"`, "5", `"5"`).Replace(clean),
	} {
		require.Equal(t, load(t, clean), load(t, saved), "%q", saved)
	}
}

func TestEverySecretFileIsPrivate(t *testing.T) {
	file := write(t, `
data: /data
ingress: {tls: {certFile: /cert, keyFile: /key}}
sources: [{source: a, kind: github, path: /a, secretFile: /source}]
accounts: [{name: a, kind: github, tokenFile: /token}, {name: b, kind: github, appId: 1, privateKeyFile: /app}]
destinations: [{name: a, url: "https://example.com", secretFile: /callback}]
capabilities: {http: {credentials: [{host: example.com, secretFile: /credential}]}}`)
	c, err := Load(file, nil)
	require.NoError(t, err)
	require.ElementsMatch(t, []string{file, "/data", "/key", "/source", "/token", "/app", "/callback", "/credential"}, c.PrivatePaths())
}

func TestReloadTakesOnlyWhatNeedsNoRestart(t *testing.T) {
	running := load(t, "")
	reloaded, changes, err := running.Reload(load(t, `{log: {level: debug, format: json}, limits: {sessions: {perDay: 1}, rule: {timeout: 1s}}, sources: []}`))
	require.NoError(t, err)
	require.Equal(t, load(t, `{log: {level: debug}, limits: {sessions: {perDay: 1}}, sources: []}`), reloaded)
	require.Equal(t, Changes{
		Applied: []string{"log.level", "sources", "limits.sessions.perDay"}, NeedRestart: []string{"log.format", "limits.rule.timeout"},
	}, changes)
	require.Equal(t, load(t, ""), running)

	_, _, err = running.Reload(load(t, "data: elsewhere"))
	require.EqualError(t, err, "a new data folder needs a restart")
	_, _, err = load(t, "accounts: [{name: a, kind: github, tokenEnv: A, sources: [primary-github]}]").Reload(load(t, "sources: []"))
	require.ErrorContains(t, err, "the changes to accounts need a restart, and without them: accounts[0]")
}
