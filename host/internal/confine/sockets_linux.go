package confine

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// nativeArchitecture is 0 where [closeUnixSockets] cannot work.
var nativeArchitecture = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

// closeUnixSockets keeps the calling thread, and what it executes, from making
// a Unix socket that could reach a path. Behind one may be Docker, an SSH agent
// or a database that trusts the user. A filter cannot see the path, so this
// closes the program's own sockets too.
func closeUnixSockets() error {
	// Offsets in the kernel's seccomp_data.
	const call, architecture, firstArgument, secondArgument = 0, 4, 16, 24
	const x32Bit, socketTypeMask = 0x40000000, 0xf
	allow := statement(unix.BPF_RET, unix.SECCOMP_RET_ALLOW)
	deny := statement(unix.BPF_RET, unix.SECCOMP_RET_ERRNO|uint32(unix.EACCES))
	absent := statement(unix.BPF_RET, unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))

	program := slices.Concat(
		load(architecture),
		when(unix.BPF_JEQ, nativeArchitecture,
			load(call),
			when(unix.BPF_JGE, x32Bit, absent),
			// A ring makes sockets without a system call.
			when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, absent),
			when(unix.BPF_JEQ, unix.SYS_SOCKET, load(firstArgument), when(unix.BPF_JEQ, unix.AF_UNIX, deny), allow),
			// Half of a datagram pair can send to any path.
			when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR,
				load(secondArgument), statement(unix.BPF_ALU|unix.BPF_AND, socketTypeMask),
				when(unix.BPF_JEQ, unix.SOCK_STREAM, allow), when(unix.BPF_JEQ, unix.SOCK_SEQPACKET, allow), deny),
			allow),
		// The 32-bit calls have other numbers.
		absent)
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return fmt.Errorf("close Unix sockets with seccomp: %w", errno)
	}
	return nil
}

func statement(code uint16, value uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: code, K: value}}
}

func load(offset uint32) []unix.SockFilter {
	return statement(unix.BPF_LD|unix.BPF_W|unix.BPF_ABS, offset)
}

// when skips the body unless the loaded word passes the comparison.
func when(comparison uint16, value uint32, body ...[]unix.SockFilter) []unix.SockFilter {
	steps := slices.Concat(body...)
	return append([]unix.SockFilter{{Code: unix.BPF_JMP | comparison, K: value, Jf: uint8(len(steps))}}, steps...)
}
