package confine

import "path/filepath"

// Policy lists all that a program may touch. Its paths are real paths: one that
// has become a link fails the start, and one that is gone is left out.
type Policy struct {
	// Read may be read and executed.
	Read []string
	// Write may also be changed.
	Write []string
	// WriteAnywhere lifts the limit on changes, but not the one on reads.
	WriteAnywhere bool
	// UnixSockets, which WriteAnywhere implies, opens every Unix socket's path.
	UnixSockets bool
}

// Reads reports whether the policy lets a program read path.
func (p *Policy) Reads(path string) bool {
	path = RealPath(path)
	return withinAny(path, p.Read) || withinAny(path, p.Write)
}

// devices may be read and written under every policy. Terminals are not among
// them: /dev/pts holds the operator's.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// localConfiguration is where /usr holds a machine's own settings and data.
var localConfiguration = []string{"/usr/local/etc", "/usr/local/var", "/usr/src"}

var systemPatterns = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
	// Landlock itself closes the memory, environment and open files of
	// processes outside the policy.
	"/proc",
	"/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage",

	"/etc/ld.so.*", "/etc/alternatives", "/etc/os-release", "/etc/debian_version",
	"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/shells",
	"/etc/profile", "/etc/bash.bashrc", "/etc/bashrc",
	"/etc/hosts", "/etc/host.conf", "/etc/hostname", "/etc/resolv.conf", "/etc/gai.conf",
	"/etc/protocols", "/etc/services",
	"/etc/localtime", "/etc/timezone", "/etc/locale.alias", "/etc/terminfo", "/etc/inputrc",
	"/etc/mime.types", "/etc/magic", "/etc/fonts",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
	"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies",
	"/etc/python3*", "/etc/perl", "/etc/java*",
}

// System returns the shared folders and the entries of /etc that ordinary
// programs need. Pass them through [Boundary.Around].
func System() []string {
	var paths []string
	for _, pattern := range systemPatterns {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	return paths
}
