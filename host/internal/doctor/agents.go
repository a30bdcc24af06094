package doctor

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/confine"
)

// trialScript prints each thing that it could do and should not.
const trialScript = `
(: >trial) 2>/dev/null && echo "write a read-only workspace"
for path; do
	(: <"$path") 2>/dev/null && echo "read $path"
done
true`

func (e *examination) checkAgents(ctx context.Context) error {
	// Homes in the data folder would belong to whoever runs the doctor.
	scratch, err := os.MkdirTemp("", "hookcell-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	t := trial{workspace: filepath.Join(confine.RealPath(scratch), "workspace")}
	t.private = append(e.config.PrivatePaths(), filepath.Join(scratch, "private"))
	if err := errors.Join(os.Mkdir(t.workspace, 0o700), os.Mkdir(filepath.Join(scratch, "private"), 0o700)); err != nil {
		return err
	}
	t.runner = agent.NewRunner(agent.Options{Homes: filepath.Join(scratch, "homes"), Private: t.private, Secrets: e.secrets})

	e.checkLandlock(ctx, t)
	for _, name := range slices.Sorted(maps.Keys(e.config.AgentPresets)) {
		check, preset := "agent "+name, e.config.AgentPresets[name]
		if preset.Type == agent.TypeInbox {
			e.note(check, OK, "an inbox, which starts no program")
			continue
		}
		found, err := t.runner.Probe(ctx, preset, e.config.DefaultModel, func(event agent.Event) {
			if event.Type == agent.EventNotice {
				e.note(check, Warning, "%s", event.Text)
			}
		})
		e.conclude(check, err, found)
		if err == nil && len(preset.Wrapper) > 0 {
			e.conclude(check, t.run(ctx, preset), "its wrapper blocked a write and a private read")
		}
	}
	return nil
}

func (e *examination) checkLandlock(ctx context.Context, t trial) {
	version, gaps, err := confine.Support()
	if err != nil {
		// Each preset that needs it fails by itself.
		e.note("confinement", Warning, "%v", err)
	} else if err := t.run(ctx, agent.Preset{}); err != nil {
		e.note("confinement", Failed, "%v", err)
	} else if len(gaps) > 0 {
		e.note("confinement", Warning, "Landlock version %d protects files, but lets an agent %s: a newer kernel or a wrapper stops that",
			version, strings.Join(gaps, " and "))
	} else {
		e.note("confinement", OK, "Landlock version %d blocked a write and a private read", version)
	}
}

// trial runs a shell where an agent would be, to see what holds it back.
type trial struct {
	runner    *agent.Runner
	workspace string
	private   []string
}

func (t trial) run(ctx context.Context, like agent.Preset) error {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	command := []string{"sh", "-c", trialScript, "sh"}
	for _, path := range t.private {
		command = append(command, confine.RealPath(path))
	}
	result, err := t.runner.Run(ctx, agent.Job{
		SessionID: "trial", Permission: abi.PermissionReadOnly, Workspace: t.workspace,
		Preset: agent.Preset{Type: agent.TypeExec, Command: command, Wrapper: like.Wrapper, Env: like.Env},
	}, func(agent.Event) {})
	if err == nil && result.Text != "" {
		err = errors.New("an agent could " + strings.ReplaceAll(strings.TrimSpace(result.Text), "\n", ", "))
	}
	return err
}
