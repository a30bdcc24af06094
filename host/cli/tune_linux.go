package cli

import (
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// monitorSlack is how late the kernel may wake the Go runtime's monitor thread.
const monitorSlack = time.Millisecond

// spareThreads are started ahead, since one that the monitor starts inherits its slack.
const spareThreads = 16

// slowMonitor keeps the runtime's monitor from waking every 20 µs, in some
// request's way, to free processors that are in system calls. It is for a process
// with processors to spare, and fails in a build with cgo. Singling out a thread
// takes a privilege, so all get the slack, and those that run goroutines give it up.
func slowMonitor() error {
	usual, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err != nil {
		return err
	}
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(monitorSlack), 0); errno != 0 {
		return errno
	}
	onIdleThreads(func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(usual), 0, 0, 0) })
	return nil
}

// onIdleThreads calls fn once on each thread that the scheduler has idle, and on some new ones.
func onIdleThreads(fn func()) {
	var called, released sync.WaitGroup
	count := runtime.GOMAXPROCS(0) + spareThreads
	called.Add(count)
	for range count {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			fn()
			called.Done()
			called.Wait()
		})
	}
	released.Wait()
}
