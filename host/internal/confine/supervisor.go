package confine

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// The names under which this executable is a helper. The supervisor stays
// outside the policy, where the program cannot reach it; the restrictor is its
// child, and becomes the program.
const (
	supervisorName = "confine:supervise"
	restrictorName = "confine:restrict"
	// socketlessName is the restrictor that also closes Unix sockets.
	socketlessName = restrictorName + "-socketless"
)

const (
	lifelineFD = 3
	rulesetFD  = 4

	grace       = time.Second
	cannotStart = 126
)

func init() {
	if len(os.Args) < 2 || os.Args[0] != supervisorName && !isRestrictor(os.Args[0]) {
		return
	}
	runtime.LockOSThread()
	helper := supervise
	if isRestrictor(os.Args[0]) {
		helper = becomeRestricted
	}
	status, err := helper(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot start %s: %v\n", os.Args[1], err)
		status = cannotStart
	}
	syscall.Exit(status)
}

func isRestrictor(name string) bool { return name == restrictorName || name == socketlessName }

func becomeRestricted(args []string) (int, error) {
	if err := restrict(rulesetFD, os.Args[0] == socketlessName); err != nil {
		return 0, err
	}
	return 0, syscall.Exec(args[0], args, os.Environ())
}

func supervise(args []string) (int, error) {
	exits, stops := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	syscall.CloseOnExec(lifelineFD)
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		stops <- syscall.SIGHUP
	}()

	program, err := start(args)
	if err != nil {
		return 0, err
	}
	// The host must see these close when the program closes them.
	os.Stdin.Close()
	os.Stdout.Close()

	var deadline <-chan time.Time
	for overdue := false; !program.exited && !overdue; {
		select {
		case <-exits:
			program.reap()
		case <-stops:
			_ = syscall.Kill(-program.pid, syscall.SIGTERM)
			stops, deadline = nil, time.After(grace)
		case <-deadline:
			overdue = true
		}
	}
	// Each round orphans the next generation, which then becomes our children.
	for {
		killChildren(program.pid)
		if !program.reap() {
			return program.status, nil
		}
		select {
		case <-exits:
		case <-time.After(20 * time.Millisecond):
		}
	}
}

type child struct {
	pid    int
	exited bool
	status int
}

func start(args []string) (*child, error) {
	attributes, err := adoptOrphans()
	if err != nil {
		return nil, err
	}
	path := args[0]
	if isRestrictor(path) {
		if path, err = executable(); err != nil {
			return nil, err
		}
	}
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes})
	return &child{pid: pid}, err
}

// reap collects every child that has ended, and reports whether any is left.
func (c *child) reap() bool {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case err != nil:
			return err != syscall.ECHILD
		case pid == 0:
			return true
		case pid == c.pid && !c.exited:
			c.exited, c.status = true, status.ExitStatus()
			if status.Signaled() {
				c.status = 128 + int(status.Signal())
			}
		}
	}
}
