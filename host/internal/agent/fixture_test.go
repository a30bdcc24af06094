package agent

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/confine"
	"github.com/hookcell/hookcell/host/internal/redact"
)

// site is a host's folder in the default layout: data and workspaces beside
// the config file.
type site struct {
	*Runner
	t      *testing.T
	root   string
	job    Job
	events []Event
	// onEvent, if set, sees each event as it comes.
	onEvent func(Event)
}

func newSite(t *testing.T) *site {
	if _, _, err := confine.Support(); err != nil {
		t.Skip(err)
	}
	s := &site{t: t, root: confine.RealPath(t.TempDir())}
	s.write("hookcell.yaml", "private")
	s.write("data/hookcell.db", "private")
	s.write("workspaces/api/code", "code")
	s.Runner = NewRunner(Options{
		Homes: s.path("data/agents"), Private: []string{s.path("data"), s.path("hookcell.yaml")},
		Workspaces: s.path("data/workspaces"), Secrets: new(redact.Secrets),
	})
	s.job = Job{SessionID: "one", Permission: abi.PermissionReadOnly, Workspace: s.path("workspaces/api"), Prompt: "the prompt"}
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

func (s *site) write(name, content string) string {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(content), 0o755))
	return s.path(name)
}

// shell runs a script as an exec agent, with the site's root in $1.
func (s *site) shell(script string) (Result, error) {
	s.job.Preset.Type, s.job.Preset.Command = TypeExec, []string{"sh", "-c", script, "sh", s.root}
	return s.start(s.t.Context())
}

func (s *site) start(ctx context.Context) (Result, error) {
	s.events = nil
	return s.Run(ctx, s.job, func(event Event) {
		s.events = append(s.events, event)
		if s.onEvent != nil {
			s.onEvent(event)
		}
	})
}

// log returns the events of the last run, one a line.
func (s *site) log() string {
	var log strings.Builder
	for _, event := range s.events {
		log.WriteString(strings.TrimSpace(event.Type+": "+event.Text+" "+event.Detail) + "\n")
	}
	return log.String()
}
