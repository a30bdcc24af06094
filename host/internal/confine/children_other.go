//go:build !linux

package confine

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans has no counterpart here: a process that leaves the program's
// group is the wrapper's to end.
func adoptOrphans() (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{Setsid: true}, nil }

func killChildren(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
