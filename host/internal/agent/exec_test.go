package agent

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExecTakesThePromptAndGivesStdout(t *testing.T) {
	s := newSite(t)
	s.job.Prompt = strings.Repeat("a long prompt é\n", 20000)
	result, err := s.shell(`cat; echo progress >&2`)
	require.NoError(t, err)
	require.Equal(t, Result{Text: s.job.Prompt}, result)
	require.Contains(t, s.log(), "stderr: progress\n")

	result, err = s.shell(`printf 'never \033[31mread\0 it \377'`)
	require.NoError(t, err)
	require.Equal(t, "never read it \uFFFD", result.Text)
}

func TestEnvironmentHoldsOnlyWhatIsListed(t *testing.T) {
	s := newSite(t)
	t.Setenv("HOOKCELL_TOKEN", "the-admin-token")
	t.Setenv("UNLISTED", "unlisted")
	t.Setenv("MODEL_API_KEY", "sk-the-model-key")
	s.job.Preset.Env = []string{"MODEL_API_KEY", "PLAIN=written out", "ABSENT"}
	s.job.Model = Model{Provider: "acme", Model: "large", ReasoningEffort: "high", MaxTokens: 500}
	result, err := s.shell(`env`)
	require.NoError(t, err)
	lines := strings.Split(result.Text, "\n")
	require.Subset(t, lines, []string{
		"MODEL_API_KEY=[redacted]", "PLAIN=written out", "HOME=" + s.path("data/agents/one/home"),
		"HOOKCELL_MODEL_PROVIDER=acme", "HOOKCELL_MODEL=large", "HOOKCELL_REASONING_EFFORT=high", "HOOKCELL_MAX_TOKENS=500",
	})
	require.NotContains(t, result.Text, "HOOKCELL_TOKEN")
	require.NotContains(t, result.Text, "UNLISTED")
	require.Contains(t, s.log(), "notice: ABSENT is not set on the host")
}

func TestSecretsLeaveByNoDoor(t *testing.T) {
	s := newSite(t)
	s.secrets.Add("sk-the-model-key")
	result, err := s.shell(`printf sk-the-; sleep 0.05; echo model-key; printf 'sk-the\033[0m-model-key' >&2; exit 3`)
	require.Equal(t, "[redacted]\n", result.Text)
	require.EqualError(t, err, "the agent failed: exit status 3\nlast lines of stderr:\n[redacted]")
	require.ElementsMatch(t, []Event{{Type: EventMessage, Text: "[redacted]"}, {Type: EventStderr, Text: "[redacted]"}}, s.events)
}

func TestABadCommandFailsWithItsCause(t *testing.T) {
	s := newSite(t)
	for script, want := range map[string]string{
		`for i in 1 2 3 4 5 6 7 8 9 10 11 12; do echo $i >&2; done; exit 1`: "exit status 1\nlast lines of stderr:\n3\n4\n",
		`kill -KILL $$`:     "exit status 137 (killed)",
		`yes`:               "flooded its output: more than 1 MiB of stdout",
		`cat /dev/zero >&2`: "flooded its output: more than 64 MiB of stderr",
	} {
		_, err := s.shell(script)
		require.ErrorContains(t, err, want, script)
		require.Less(t, len(s.log()), 2<<20)
	}

	s.job.Preset.Command = []string{"no-such-agent"}
	_, err := s.start(t.Context())
	require.ErrorContains(t, err, "no-such-agent is not on the host's PATH")

	s.job.Preset.Command = []string{s.write("agent", "#!/no/such/interpreter\n")}
	_, err = s.start(t.Context())
	require.ErrorContains(t, err, "cannot start "+s.path("agent"))
}

func TestCancelKeepsWhatWasSaid(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.onEvent = func(Event) { cancel() }
	s.job.Preset = Preset{Type: TypeExec, Command: []string{"sh", "-c", "echo stuck >&2; sleep 600"}}
	_, err := s.start(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "last lines of stderr:\nstuck")
}

func TestEachRunStartsWithAnEmptyHome(t *testing.T) {
	s := newSite(t)
	for range 2 {
		result, err := s.shell(`ls -A "$HOME"; ls -A "$TMPDIR"; mkdir -p "$HOME/a/b" "$TMPDIR/t"; chmod 0 "$HOME/a"`)
		require.NoError(t, err)
		require.Empty(t, result.Text)
	}
	require.NoDirExists(t, s.path("data/agents/one/tmp"))
	require.NoError(t, s.Remove("one"))
	left, err := os.ReadDir(s.path("data/agents"))
	require.NoError(t, err)
	require.Empty(t, left)
}
