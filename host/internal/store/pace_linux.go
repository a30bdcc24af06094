package store

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// nap can be shorter than [time.Sleep], which an idle process rounds up to a millisecond.
func nap(d time.Duration) { _ = unix.Nanosleep(new(unix.NsecToTimespec(d.Nanoseconds())), nil) }

// napSlack is the kernel's default. A thread may have inherited more, and would oversleep.
const napSlack = 50 * time.Microsecond

// writeBackSize leaves little for the sync that ends a commit, in few requests to the disk.
const writeBackSize = 128 << 10

// pacedThread is the one thread whose writes to SQLite's files are paced.
type pacedThread struct {
	*pacer
	id int
	// unflushed counts the bytes written since the last write-back began.
	unflushed libc.Tsize_t
}

var paced atomic.Pointer[pacedThread]

// paceFileWrites extends the pacer to the commit and its checkpoint, each of
// which is one long call into SQLite.
func (p *pacer) paceFileWrites() (stop func()) {
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(napSlack), 0, 0, 0)
	thread := &pacedThread{pacer: p, id: unix.Gettid()}
	paced.CompareAndSwap(nil, thread)
	return func() {
		paced.CompareAndSwap(thread, nil)
		runtime.UnlockOSThread()
	}
}

func pacedPwrite(tls *libc.TLS, fd int32, data uintptr, size libc.Tsize_t, offset libc.Toff_t) libc.Tssize_t {
	if thread := paced.Load(); thread != nil && thread.id == unix.Gettid() {
		thread.beforeWrite(int(fd), size)
	}
	return libc.Xpwrite(tls, fd, data, size, offset)
}

func (t *pacedThread) beforeWrite(fd int, size libc.Tsize_t) {
	if t.due() {
		if t.unflushed >= writeBackSize {
			t.unflushed = 0
			_ = unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE) // the sync reports any error
		}
		t.rest()
	}
	t.unflushed += size
}

// replacePwrite calls SQLite's xSetSystemCall, which the driver does not wrap. In
// its translation from C, a pointer or a function is a uintptr with the same bits.
var replacePwrite = sync.OnceFunc(func() {
	tls := libc.NewTLS()
	defer tls.Close()
	address := sqlite3.Xsqlite3_vfs_find(tls, 0)
	vfs := reinterpret[*sqlite3.Tsqlite3_vfs](address)
	setSystemCall := reinterpret[func(tls *libc.TLS, vfs, name, function uintptr) int32](vfs.FxSetSystemCall)
	name, _ := libc.CString("pwrite")
	defer libc.Xfree(tls, name)
	setSystemCall(tls, address, name, reinterpret[uintptr](pacedPwrite))
})

func reinterpret[To, From any](value From) To { return *(*To)(unsafe.Pointer(&value)) }
