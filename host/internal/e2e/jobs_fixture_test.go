//go:build tools

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account/githubtest"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// jobGuide is a page of docs/guides, which the tests of the three jobs follow.
type jobGuide struct {
	t    *testing.T
	name string
	text string
}

func readJobGuide(t *testing.T, name string) *jobGuide {
	text, err := os.ReadFile(hosttest.Path("docs/guides/" + name + ".md"))
	require.NoError(t, err)
	require.Contains(t, string(text), "hookcell serve --config hookcell.yaml", "no file is read unless it is named")
	return &jobGuide{t, name, string(text)}
}

// swap replaces what a reader would, and what must stay on loopback.
func (g *jobGuide) swap(old, with string) {
	require.Contains(g.t, g.text, old)
	g.text = strings.ReplaceAll(g.text, old, with)
}

func (g *jobGuide) useAgent(preset string) {
	g.swap("{type: acp, agent: claude, env: [ANTHROPIC_API_KEY]}", preset)
}

// block returns the first code block that has the text.
func (g *jobGuide) block(having string) string {
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(g.text, -1) {
		if strings.Contains(block[1], having) {
			return block[1]
		}
	}
	require.FailNow(g.t, "the guide has no block with "+having)
	return ""
}

// run gives a block to the shell, with the rule already built.
func (g *jobGuide) run(h *hosttest.Host, having string) {
	script := regexp.MustCompile(`(?m)^GOOS=.*$`).ReplaceAllString(g.block(having), "cp "+hosttest.GoRule(g.t, "rules-examples/"+g.name)+" "+g.name+".wasm")
	cli := h.Command()
	shell := exec.CommandContext(g.t.Context(), "sh", "-ec", "unset HOOKCELL_CONFIG; PATH="+filepath.Dir(cli.Path)+":$PATH\n"+script)
	shell.Dir, shell.Env = cli.Dir, cli.Env
	output, err := shell.CombinedOutput()
	require.NoError(g.t, err, "%s", output)
}

// hostedRepository is acme/api on a fake GitHub: main, and pull request 42.
type hostedRepository struct {
	*githubtest.Server
	t          *testing.T
	bare       string
	main, head string
}

func hostRepository(t *testing.T, g *jobGuide) *hostedRepository {
	r := &hostedRepository{Server: githubtest.New(t), t: t, bare: filepath.Join(t.TempDir(), "api.git")}
	work := t.TempDir()
	commit := func(content string) string {
		require.NoError(t, os.WriteFile(filepath.Join(work, "total.py"), []byte(content), 0o600))
		r.gitIn(work, "add", ".")
		r.gitIn(work, "commit", "-m", "Change total")
		return r.gitIn(work, "rev-parse", "HEAD")
	}
	r.gitIn(work, "init", "--initial-branch=main")
	r.main = commit("def total(xs):\n    return sum(xs) + 1\n")
	r.gitIn(work, "clone", "--bare", ".", r.bare)
	r.head = commit("def total(xs):\n    return sum(xs[1:])\n")
	r.gitIn(work, "push", r.bare, "HEAD:refs/pull/42/head", "HEAD:refs/heads/topic")

	diff := r.git("diff", r.main, r.head)
	r.Update(func(s *githubtest.State) {
		s.MainSHA, s.Pull = r.main, githubtest.Pull{SHA: r.head, Branch: "topic"}
		s.Patches = map[string]string{"total.py": diff[strings.Index(diff, "@@"):]}
		s.Permissions = map[string]string{"maintainer": "write", "reporter": "read"}
	})
	g.swap("privateKeyFile: app.pem", "privateKeyFile: "+r.InstallApp(t)+`, url: "`+r.URL+`"`)
	g.swap("https://github.com/acme/api.git", r.ServeGit(t, r.bare))
	return r
}

func (r *hostedRepository) git(args ...string) string { return r.gitIn(r.bare, args...) }

func (r *hostedRepository) gitIn(dir string, args ...string) string {
	git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	output, err := git.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// startGitHubJob starts a host with the guide's config and secret file.
func startGitHubJob(t *testing.T, g *jobGuide, options hosttest.Options) *hosttest.Host {
	options.Config = g.block("accounts:")
	h := hosttest.Start(t, options)
	h.WriteFile("github.secret", hosttest.Secret+"\n")
	return h
}

// editedSample returns a sample payload with the values at some dotted paths replaced.
func editedSample(t *testing.T, file string, changes map[string]any) []byte {
	sample, err := os.ReadFile(hosttest.Path("rules-examples/" + file))
	require.NoError(t, err)
	var payload map[string]any
	require.NoError(t, json.Unmarshal(sample, &payload))
	for path, value := range changes {
		at, keys := payload, strings.Split(path, ".")
		for _, key := range keys[:len(keys)-1] {
			at = at[key].(map[string]any)
		}
		at[keys[len(keys)-1]] = value
	}
	edited, err := json.Marshal(payload)
	require.NoError(t, err)
	return edited
}

// awaitPosted waits for that many sessions to succeed and post their replies.
func awaitPosted(t *testing.T, h *hosttest.Host, count int) (sessions []api.Session) {
	t.Helper()
	h.Await("the replies", func() bool {
		posted := 0
		sessions = h.Sessions()
		for _, s := range sessions {
			if s.Status.Finished() && s.Reply.Status != api.ReplyPending {
				require.Equal(t, api.SessionSucceeded, s.Status, s.Reason)
				require.Equal(t, api.ReplyPosted, s.Reply.Status, s.Reply.Error)
				posted++
			}
		}
		return posted >= count
	})
	require.Len(t, sessions, count)
	return sessions
}
