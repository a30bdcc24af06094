package nap

import (
	"syscall"
	"time"
)

func sleep(d time.Duration) { _ = syscall.Nanosleep(new(syscall.NsecToTimespec(d.Nanoseconds())), nil) }
