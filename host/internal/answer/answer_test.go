package answer

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
)

const commit = `"repository":"acme/api","sha":"0123456789abcdef0123456789abcdef01234567"`

// with is a valid answer in which fields replace their namesakes.
func with(fields string) []byte {
	return []byte(`{"workspacePath":"/srv","title":"T","prompt":"P","agentPreset":"standard","permissionPreset":"read-only",` + fields + `}`)
}

func TestParseNullAndOtherShapes(t *testing.T) {
	for _, raw := range []string{"", " null\n"} {
		request, err := Parse([]byte(raw))
		assert.NoError(t, err)
		assert.Nil(t, request)
	}
	for _, raw := range []string{`[]`, `"text"`, `7`, `false`, `{`, `{} {}`} {
		_, err := Parse([]byte(raw))
		assert.EqualError(t, err, "webhook rule result must be null or a Session request object", raw)
	}
}

func TestParseNamesTheFirstFault(t *testing.T) {
	faults := map[string]string{
		`"workspacePath":"repo","title":""`:                        `workspacePath must be absolute, got "repo"`,
		`"workspacePath":"/a\u0000"`:                               `workspacePath must not contain control characters, got "/a\x00"`,
		`"prompt":"` + strings.Repeat("x", MaxPromptBytes+1) + `"`: `prompt must be at most 1048576 bytes, got 1048577`,
		`"model":[]`:                                              `model must be an object`,
		`"model":"large"`:                                         `model must be an object`,
		`"model":{"model":"m"}`:                                   `model.provider must be a non-empty string`,
		`"model":{"provider":"p","model":" "}`:                    `model.model must be a non-empty string`,
		`"model":{"provider":"p","model":"m","effort":1}`:         `has unknown field "model.effort" (known: provider, model, maxTokens)`,
		`"concurrency":{}`:                                        `concurrency.key must be a non-empty string`,
		`"concurrency":{"key":"k","mode":"cancel"}`:               `concurrency.mode must be one of queue, supersede, skip, got "cancel"`,
		`"concurrency":{"key":"k","debounce":30}`:                 `concurrency.debounce must be a duration such as "30s", of at most 168h`,
		`"concurrency":{"key":"k","cooldown":"-1s"}`:              `concurrency.cooldown must be a duration such as "30s", of at most 168h`,
		`"checkout":{` + commit + `,"base":"--upload-pack"}`:      `checkout.base must be a branch name, got "--upload-pack"`,
		`"reply":{"type":"callback"}`:                             `reply.destination is required for a callback`,
		`"reply":{"type":"pull-request"}`:                         `checkout is required for a pull-request reply`,
		`"reply":{"type":"comment","url":"https://example.com/"}`: `has unknown field "reply.url" (known: type, destination)`,
	}
	for _, field := range []string{"workspacePath", "title", "prompt", "agentPreset", "permissionPreset"} {
		for _, value := range []string{`""`, `" \t\n"`, `null`, `7`} {
			faults[fmt.Sprintf("%q:%s", field, value)] = field + " must be a non-empty string"
		}
	}
	for _, value := range []string{`0`, `-1`, `1.5`, `"8"`, `9007199254740992`, `1e400`} {
		faults[`"model":{"provider":"p","model":"m","maxTokens":`+value+`}`] = "model.maxTokens must be a positive safe integer"
	}
	for fields, want := range faults {
		_, err := Parse(with(fields))
		assert.EqualError(t, err, "webhook Session request "+want)
	}
	for _, field := range []string{"concurency", "Title"} {
		_, err := Parse(with(`"` + field + `":"x"`))
		assert.ErrorContains(t, err, `unknown field "`+field+`"`)
	}
}

func TestParseKeepsValuesUntrimmed(t *testing.T) {
	request, err := Parse(with(`"workspacePath":null,"prompt":" P\n","reply":null,"concurrency":{"key":"k"},
		"checkout":{` + commit + `},"model":{"provider":"p","model":"m","maxTokens":1e3}`))
	require.NoError(t, err)
	assert.Equal(t, &abi.SessionRequest{
		Title: "T", Prompt: " P\n", AgentPreset: "standard", PermissionPreset: "read-only",
		Model:       &abi.Model{Provider: "p", Model: "m", MaxTokens: 1000},
		Concurrency: &abi.Concurrency{Key: "k", Mode: abi.ModeQueue},
		Checkout:    &abi.Checkout{Repository: "acme/api", SHA: "0123456789abcdef0123456789abcdef01234567"},
	}, request)
}

func TestAWorkspaceThatCannotBeStoredIsRefused(t *testing.T) {
	top := t.TempDir()
	if os.Mkdir(top+"/\xff", 0o700) != nil {
		t.Skip("this file system allows only UTF-8 names")
	}
	require.NoError(t, os.Symlink(top+"/\xff", top+"/link"))
	_, err := realDirectory(top + "/link")
	assert.ErrorContains(t, err, "must have a real path that is UTF-8")
}

func TestCheck(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, dir := range []string{"roots/api", "roots-beside", "outside/deep"} {
		require.NoError(t, os.MkdirAll(filepath.Join(top, dir), 0o700))
	}
	require.NoError(t, os.Symlink(top+"/outside/deep", top+"/roots/escape"))
	require.NoError(t, os.Symlink(top+"/roots", top+"/alias"))
	require.NoError(t, os.WriteFile(top+"/roots/file", nil, 0o600))
	checker := &Checker{
		Inbox: map[string]bool{"standard": true, "claude": false}, Roots: []string{top + "/alias"},
		DefaultModel: api.Model{Provider: "acme", Model: "large", ReasoningEffort: "high"},
		Repositories: []string{"acme/api"}, Destinations: []string{"ops"},
	}
	check := func(fields, grants string) (*Plan, error) {
		request, err := Parse(with(strings.ReplaceAll(`"workspacePath":"TOP/roots/api",`+fields, "TOP", top)))
		require.NoError(t, err)
		var g api.Grants
		require.NoError(t, json.Unmarshal([]byte("{"+strings.ReplaceAll(grants, "TOP", top)+"}"), &g))
		return checker.Check("review", g, request)
	}

	for _, c := range []struct{ fields, grants, want string }{
		{`"permissionPreset":"root","agentPreset":"x"`, ``, `unknown permission preset "root" (known: read-only, workspace-write, danger-full-access)`},
		{`"agentPreset":"x","workspacePath":"/"`, ``, `unknown agent preset "x" (known: claude, standard)`},
		{`"checkout":{` + commit + `,"repository":"x"}`, ``, `unknown repository "x" (known: acme/api)`},
		{`"reply":{"type":"callback","destination":"x"}`, ``, `unknown reply destination "x" (known: ops)`},

		{`"workspacePath":"/","permissionPreset":"danger-full-access"`, `"permissions":["workspace-write"]`,
			`rule "review" is not granted permission "danger-full-access", workspace "/"; to allow it, run: hookcell rules grant review --permission danger-full-access --workspace /`},
		{`"permissionPreset":"workspace-write"`, `"permissions":["danger-full-access"]`, ``},
		{`"agentPreset":"claude"`, `"workspaces":["TOP"]`, `review --agent claude`},
		{`"agentPreset":"claude"`, `"agents":["claude"]`, `review --workspace TOP/roots/api`},
		{`"agentPreset":"claude"`, `"agents":["claude"],"workspaces":["TOP/alias/"]`, ``},
		{`"model":{"provider":"acme","model":"large"}`, ``, ``},
		{`"model":{"provider":"acme","model":"huge"}`, `"models":["other/huge"]`, `review --model acme/huge`},
		{`"model":{"provider":"acme","model":"huge"}`, `"models":["acme/huge"]`, ``},
		{`"model":{"provider":"acme","model":"huge"}`, `"models":["huge"]`, ``},
		{`"model":{"provider":"a","model":"'; touch x; '"}`, ``, `review --model 'a/'\''; touch x; '\'''`},
		{`"checkout":{` + commit + `}`, ``, `review --repository acme/api`},
		{`"agentPreset":"claude","checkout":{` + commit + `}`, `"agents":["claude"],"repositories":["acme/api"]`, ``},
		{`"reply":{"type":"comment"}`, `"replies":["review"]`, `review --reply comment`},
		{`"reply":{"type":"comment","destination":"ops"}`, `"replies":["comment"]`, `review --destination ops`},
		{`"reply":{"type":"comment","destination":"ops"}`, `"destinations":["ops"]`, ``},

		{`"workspacePath":"TOP/roots-beside"`, ``, `review --workspace TOP/roots-beside`},
		{`"workspacePath":"TOP/roots/../outside"`, ``, `review --workspace TOP/outside`},
		{`"workspacePath":"TOP/roots/escape"`, ``, `review --workspace TOP/outside/deep`},
		{`"workspacePath":"TOP/roots/escape/.."`, ``, `review --workspace TOP/outside`},
		{`"workspacePath":"TOP/roots/escape/none"`, ``, `review --workspace TOP/outside/deep/none`},
		{`"workspacePath":"TOP/outside"`, `"workspaces":["/"]`, ``},
		{`"workspacePath":"TOP/roots/none"`, ``, `workspace "TOP/roots/none" does not exist`},
		{`"workspacePath":"TOP/roots/file"`, ``, `workspace "TOP/roots/file" is not a directory`},
		{`"title":"\u001b[31m\u200b\u202e"`, ``, `session title must contain visible characters`},
	} {
		_, err := check(c.fields, c.grants)
		if c.want == "" {
			assert.NoError(t, err, c.fields)
		} else if assert.Error(t, err, c.fields) {
			assert.True(t, strings.HasSuffix(err.Error(), strings.ReplaceAll(c.want, "TOP", top)), "%s: %v", c.fields, err)
		}
	}

	plan, err := check(`"workspacePath":"TOP/alias/api/../api/","title":"a`+strings.Repeat("é", 50)+`"`, ``)
	require.NoError(t, err)
	assert.Equal(t, top+"/roots/api", plan.Workspace)
	assert.Equal(t, "a"+strings.Repeat("é", 39), plan.Title)
	assert.Equal(t, &checker.DefaultModel, plan.Model)

	plan, err = check(`"model":{"provider":"acme","model":"large","maxTokens":9}`, ``)
	require.NoError(t, err)
	assert.Equal(t, &api.Model{Provider: "acme", Model: "large", MaxTokens: 9}, plan.Model, "an explicit model inherits no effort")
}
