package sandbox

import (
	"crypto/rand"
	"encoding/binary"
	"io"
)

// wasiModule is WASI preview 1. wazero has its own, but that one's state cannot
// be put back between calls, nor its loops be stopped.
const wasiModule = "wasi_snapshot_preview1"

type errno uint64

const (
	errnoSuccess errno = 0
	errnoBadFile errno = 8
	errnoInvalid errno = 28
	errnoNoSys   errno = 52
	errnoPipe    errno = 70
)

const (
	stdin = iota
	stdout
	stderr
)

// programName is the only argument.
const programName = "rule\x00"

// wasiState is the part of a snapshot that WASI holds.
type wasiState struct {
	closed [stderr + 1]bool
	// elapsed is how far the monotonic clock has moved, in nanoseconds.
	elapsed uint64
}

var le = binary.LittleEndian

func wasi(params string, run func(c *call, args []uint64) errno) hostFunction {
	return hostFunction{signature(params, "i"), func(c *call, stack []uint64) { stack[0] = uint64(run(c, stack)) }}
}

// always is a function that does nothing but return a code.
func always(code errno, params string) hostFunction {
	return wasi(params, func(*call, []uint64) errno { return code })
}

// onStream is a function whose first argument must be an open descriptor.
func onStream(params string, run func(c *call, fd uint32, args []uint64) errno) hostFunction {
	return wasi(params, func(c *call, args []uint64) errno {
		if fd := uint32(args[0]); fd <= stderr && !c.wasi.closed[fd] {
			return run(c, fd, args[1:])
		}
		return errnoBadFile
	})
}

func streamAlways(code errno, params string) hostFunction {
	return onStream(params, func(*call, uint32, []uint64) errno { return code })
}

var wasiFunctions = map[string]hostFunction{
	"args_sizes_get": wasi("ii", func(c *call, args []uint64) errno {
		le.PutUint32(c.bytes(args[0], 4), 1)
		le.PutUint32(c.bytes(args[1], 4), uint32(len(programName)))
		return errnoSuccess
	}),
	"args_get": wasi("ii", func(c *call, args []uint64) errno {
		le.PutUint32(c.bytes(args[0], 4), uint32(args[1]))
		copy(c.bytes(args[1], uint64(len(programName))), programName)
		return errnoSuccess
	}),
	"environ_sizes_get": wasi("ii", func(c *call, args []uint64) errno {
		clear(c.bytes(args[0], 4))
		clear(c.bytes(args[1], 4))
		return errnoSuccess
	}),
	"environ_get": always(errnoSuccess, "ii"),
	"sched_yield": always(errnoSuccess, ""),
	"random_get":  wasi("ii", (*call).randomGet),
	"proc_exit":   {signature("i", ""), (*call).exit},
	"proc_raise":  always(errnoNoSys, "i"),

	"clock_res_get":  wasi("ii", (*call).clockResolution),
	"clock_time_get": wasi("iIi", (*call).clockTime),
	"poll_oneoff":    wasi("iiii", (*call).poll),

	"fd_read":  onStream("iiii", (*call).read),
	"fd_write": onStream("iiii", (*call).write),
	"fd_close": onStream("i", func(c *call, fd uint32, _ []uint64) errno {
		c.wasi.closed[fd] = true
		return errnoSuccess
	}),
	// A stream is a character device, so that C and Rust flush it line by line.
	"fd_fdstat_get": onStream("ii", func(c *call, _ uint32, args []uint64) errno {
		const characterDevice, rightsToReadAndWrite = 2, 1<<1 | 1<<6
		copy(c.bytes(args[0], 24), (&[24]byte{0: characterDevice, 8: rightsToReadAndWrite})[:])
		return errnoSuccess
	}),
	"fd_filestat_get": onStream("ii", func(c *call, _ uint32, args []uint64) errno {
		const characterDevice = 2
		copy(c.bytes(args[0], 64), (&[64]byte{16: characterDevice})[:])
		return errnoSuccess
	}),
	"fd_fdstat_set_flags": streamAlways(errnoSuccess, "ii"),
	"fd_sync":             streamAlways(errnoSuccess, "i"),
	"fd_datasync":         streamAlways(errnoSuccess, "i"),
	"fd_seek":             streamAlways(errnoPipe, "iIii"),
	"fd_tell":             streamAlways(errnoPipe, "ii"),
	"fd_pread":            streamAlways(errnoPipe, "iiiIi"),
	"fd_pwrite":           streamAlways(errnoPipe, "iiiIi"),

	// There are no files, folders or sockets.
	"fd_advise":               always(errnoBadFile, "iIIi"),
	"fd_allocate":             always(errnoBadFile, "iII"),
	"fd_fdstat_set_rights":    always(errnoBadFile, "iII"),
	"fd_filestat_set_size":    always(errnoBadFile, "iI"),
	"fd_filestat_set_times":   always(errnoBadFile, "iIIi"),
	"fd_prestat_get":          always(errnoBadFile, "ii"),
	"fd_prestat_dir_name":     always(errnoBadFile, "iii"),
	"fd_readdir":              always(errnoBadFile, "iiiIi"),
	"fd_renumber":             always(errnoBadFile, "ii"),
	"path_create_directory":   always(errnoBadFile, "iii"),
	"path_filestat_get":       always(errnoBadFile, "iiiii"),
	"path_filestat_set_times": always(errnoBadFile, "iiiiIIi"),
	"path_link":               always(errnoBadFile, "iiiiiii"),
	"path_open":               always(errnoBadFile, "iiiiiIIii"),
	"path_readlink":           always(errnoBadFile, "iiiiii"),
	"path_remove_directory":   always(errnoBadFile, "iii"),
	"path_rename":             always(errnoBadFile, "iiiiii"),
	"path_symlink":            always(errnoBadFile, "iiiii"),
	"path_unlink_file":        always(errnoBadFile, "iii"),
	"sock_accept":             always(errnoBadFile, "iii"),
	"sock_recv":               always(errnoBadFile, "iiiiii"),
	"sock_send":               always(errnoBadFile, "iiiii"),
	"sock_shutdown":           always(errnoBadFile, "ii"),
}

func (c *call) exit(args []uint64) {
	if status := int32(args[0]); status != 0 || c.initializing() {
		c.fail(KindExit, "the rule exited with status %d", status)
	}
	c.stop(errFinished)
}

func (c *call) randomGet(args []uint64) errno {
	c.impure = true
	source, buffer := rand.Reader, c.bytes(args[0], args[1])
	if c.initializing() {
		source = c.seeded
	}
	c.inChunks(len(buffer), func(start, end int) {
		_, _ = io.ReadFull(source, buffer[start:end]) // Neither source can fail.
	})
	return errnoSuccess
}

// transfer hands each buffer of a read or write to move, until one is not filled.
func (c *call) transfer(args []uint64, move func(buffer []byte) int) errno {
	const vectorSize, maxVectors = 8, 1024
	count := uint32(args[1])
	if count > maxVectors {
		return errnoInvalid
	}
	c.impure = true
	total := 0
	for vectors := c.bytes(args[0], uint64(count)*vectorSize); len(vectors) > 0; vectors = vectors[vectorSize:] {
		c.spend(vectorSize)
		buffer := c.bytes(uint64(le.Uint32(vectors)), uint64(le.Uint32(vectors[4:])))
		moved := move(buffer)
		if total += moved; moved < len(buffer) {
			break
		}
	}
	le.PutUint32(c.bytes(args[2], 4), uint32(total))
	return errnoSuccess
}

// read gives a command the document. For any other rule, stdin is empty.
func (c *call) read(fd uint32, args []uint64) errno {
	if fd != stdin {
		return errnoBadFile
	}
	return c.transfer(args, func(buffer []byte) int {
		if !c.isCommand() {
			return 0
		}
		c.lookup("") // for the trace
		n := min(len(buffer), c.copyDocument(buffer, c.stdinOffset)-c.stdinOffset)
		c.stdinOffset += n
		return n
	})
}

func (c *call) write(fd uint32, args []uint64) errno {
	if fd == stdin {
		return errnoBadFile
	}
	return c.transfer(args, func(buffer []byte) int {
		if fd == stderr || !c.isCommand() {
			c.inChunks(len(buffer), func(start, end int) { c.log.write(int(fd-stdout), buffer[start:end]) })
			return len(buffer)
		}
		if len(c.stdout)+len(buffer) > MaxAnswerBytes {
			c.fail(KindAnswer, "%v", errAnswerTooLarge)
		}
		c.stdout = append(c.stdout, buffer...)
		return len(buffer)
	})
}
