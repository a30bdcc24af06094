package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/confine"
)

// launch is a job made ready to start: its folders exist, and its command is
// complete but for standard input and output.
type launch struct {
	Job
	log       *recorder
	home, tmp string
	settings  settings
	command   confine.Command
	// unset are the variables that the preset lists and the host lacks.
	unset []string
}

func (r *Runner) prepare(job Job, log *recorder) (*launch, error) {
	if job.Preset.Type == TypeInbox {
		return nil, errors.New("an inbox preset starts no agent")
	}
	if err := job.Preset.Validate(); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{abi.PermissionReadOnly, abi.PermissionWorkspaceWrite, abi.PermissionFullAccess}, job.Permission) {
		return nil, fmt.Errorf("unknown permission preset %q", job.Permission)
	}
	folder, err := confine.SessionFolder(r.homes, job.SessionID)
	if err != nil {
		return nil, err
	}
	boundary := r.boundary()
	if err := r.checkWorkspace(boundary, job); err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}

	l := &launch{Job: job, log: log, home: filepath.Join(folder, "home"), tmp: filepath.Join(folder, "tmp")}
	l.applyProfile()
	for _, name := range l.settings.executes {
		if _, err := os.Lstat(filepath.Join(job.Workspace, name)); err == nil && !job.inCheckout() {
			return nil, fmt.Errorf("this agent would run the plugins in the workspace's %s: remove it, or use a checkout, which takes it from the base branch", name)
		}
	}
	args := slices.Concat(l.wrapper(), l.Preset.Command, l.settings.args)
	if args[0], err = confine.LookPath(args[0]); err != nil {
		return nil, fmt.Errorf("find the agent: %w", err)
	}
	l.command = confine.Command{Args: args, Dir: job.Workspace, Stderr: log.stderr}
	if len(job.Preset.Wrapper) == 0 {
		if l.command.Policy, err = l.policy(boundary); err != nil {
			return nil, err
		}
	}
	r.secrets.Add(job.Preset.Secrets()...)
	l.command.Env = l.environment()
	if err := l.makeHome(); err != nil {
		return nil, fmt.Errorf("make the agent's home: %w", err)
	}
	return l, nil
}

// inCheckout goes by the name of the folder, which nobody could have chosen
// before the session had its id.
func (j Job) inCheckout() bool { return filepath.Base(j.Workspace) == j.SessionID }

// checkWorkspace repeats at the start what was true when the session was made.
func (r *Runner) checkWorkspace(boundary confine.Boundary, job Job) error {
	if info, err := os.Stat(job.Workspace); err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is not a directory", job.Workspace)
	}
	if now := confine.RealPath(job.Workspace); now != job.Workspace {
		return fmt.Errorf("%s now leads to %s", job.Workspace, now)
	}
	// Of the data folder, a session may use its own checkout and the default root.
	if job.inCheckout() || r.workspaces != "" && confine.Within(job.Workspace, confine.RealPath(r.workspaces)) {
		return boundary.CheckContent(job.Workspace)
	}
	return boundary.Check(job.Workspace)
}

func (l *launch) policy(boundary confine.Boundary) (*confine.Policy, error) {
	shared := append(confine.System(), confine.Installation(l.command.Args[0])...)
	// In [python3, /opt/triage.py] the script is as much the agent as the program.
	for _, arg := range l.Preset.Command[1:] {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && filepath.IsAbs(arg) {
			shared = append(shared, confine.Installation(arg)...)
		}
	}
	policy := &confine.Policy{
		Write: []string{l.home, l.tmp}, WriteAnywhere: l.Permission == abi.PermissionFullAccess, UnixSockets: l.Preset.UnixSockets,
	}
	if policy.WriteAnywhere {
		shared = append(shared, "/")
	}
	policy.Read = append(boundary.Around(shared...), l.Workspace)
	if l.Permission != abi.PermissionReadOnly {
		policy.Write = append(policy.Write, l.Workspace)
	}
	for _, listed := range l.Preset.Read {
		path, err := filepath.EvalSymlinks(listed)
		if err == nil {
			err = boundary.Check(path)
		}
		if err != nil {
			return nil, fmt.Errorf("the agent preset's read: %w", err)
		}
		policy.Read = append(policy.Read, path)
	}
	return policy, nil
}

// wrapper returns the preset's wrapper with its placeholders filled in.
func (l *launch) wrapper() []string {
	access, bind := "rw", "--bind"
	if l.Permission == abi.PermissionReadOnly {
		access, bind = "ro", "--ro-bind"
	}
	placeholders := strings.NewReplacer(
		"{workspace}", l.Workspace, "{home}", l.home, "{tmp}", l.tmp, "{access}", access, "{bind}", bind)
	args := slices.Clone(l.Preset.Wrapper)
	for i, arg := range args {
		args[i] = placeholders.Replace(arg)
	}
	return args
}

func (l *launch) makeHome() error {
	if l.Resume == "" {
		if err := confine.RemoveAll(l.home); err != nil {
			return err
		}
	} else if _, err := os.Stat(l.home); err != nil {
		return errors.New("the earlier conversation is not on this node: retry the session instead")
	}
	if err := errors.Join(os.MkdirAll(l.home, 0o700), os.MkdirAll(l.tmp, 0o700)); err != nil {
		return err
	}
	// An earlier run may have left links here.
	home, err := os.OpenRoot(l.home)
	if err != nil {
		return err
	}
	defer home.Close()
	for name, content := range l.settings.files {
		err := errors.Join(home.MkdirAll(filepath.Dir(name), 0o700), home.RemoveAll(name))
		if err := errors.Join(err, home.WriteFile(name, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
