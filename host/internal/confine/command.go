package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const remedy = "use Linux 6.2 or later with Landlock enabled, or give the agent preset a wrapper such as bubblewrap or a container"

// Command is a program to run under supervision.
type Command struct {
	// Args begin with the program's absolute path.
	Args []string
	// Env is the program's whole environment.
	Env []string
	Dir string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Started, if set, is called once the supervisor holds its own copy of the
	// streams, so that the caller can close the program's ends of its pipes.
	Started func()

	// Policy confines the program. Without one it is only supervised.
	Policy *Policy
}

// ExitError is the non-zero status of a program. As in a shell, 128 plus n
// stands for signal n, and 126 for a program that could not be started.
type ExitError int

func (e ExitError) Error() string {
	if e > 128 && e < 160 {
		return fmt.Sprintf("exit status %d (%s)", int(e), syscall.Signal(e-128))
	}
	return fmt.Sprintf("exit status %d", int(e))
}

// Run returns once the program and every process it started are gone. When ctx
// ends, or this process dies, the program gets SIGTERM and a second to obey.
func (c Command) Run(ctx context.Context) error {
	self, err := executable()
	if err != nil {
		return err
	}
	// The supervisor stops at the end of this pipe, which the kernel brings
	// about however this process ends.
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer lifeline.Close()

	cmd := exec.CommandContext(ctx, self)
	cmd.Args = append([]string{supervisorName}, c.Args...)
	cmd.ExtraFiles = []*os.File{watched}
	if c.Policy != nil {
		ruleset, err := c.Policy.ruleset()
		if err != nil {
			return err
		}
		defer ruleset.Close()
		cmd.Args = append([]string{supervisorName, c.Policy.restrictor()}, c.Args...)
		cmd.ExtraFiles = append(cmd.ExtraFiles, ruleset)
	}
	cmd.Env = append([]string{}, c.Env...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, c.Stdout, c.Stderr
	// In a session of its own, it outlives a signal to the host's process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = lifeline.Close
	cmd.WaitDelay = 30 * time.Second

	if err := cmd.Start(); err != nil {
		return err
	}
	if c.Started != nil {
		c.Started()
	}
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return ExitError(exit.ExitCode())
	}
	return err
}
