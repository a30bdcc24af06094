package confine

import (
	"errors"
	"fmt"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// oldestABI is the first that can stop a program from truncating a file.
	oldestABI = 3
	signalABI = 6
	socketABI = 9

	readRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile |
		ll.AccessFSTruncate | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

// Support returns the kernel's Landlock version and what that version leaves
// open, or an error when it cannot enforce a [Policy].
func Support() (version int, gaps []string, err error) {
	version, err = ll.LandlockGetABIVersion()
	switch {
	case err != nil:
		return 0, nil, fmt.Errorf("this kernel offers no Landlock (%w): %s", err, remedy)
	case version < oldestABI:
		return version, nil, fmt.Errorf("this kernel's Landlock, version %d, cannot protect files from truncation: %s", version, remedy)
	}
	if version < signalABI {
		gaps = append(gaps, "signal the host's processes")
	}
	if version < socketABI && nativeArchitecture == 0 {
		gaps = append(gaps, "connect to Unix sockets")
	}
	return version, gaps, nil
}

// ruleset builds the kernel object that [restrict] applies.
func (p *Policy) ruleset() (*os.File, error) {
	if _, _, err := Support(); err != nil {
		return nil, err
	}
	config := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: landlock.V9.Scoped}
	grants := map[string]landlock.AccessFSSet{}
	grant := func(rights landlock.AccessFSSet, paths ...string) {
		for _, path := range paths {
			grants[path] |= rights
		}
	}
	grant(readRights, p.Read...)
	grant(config.HandledAccessFS, p.Write...)
	grant(config.HandledAccessFS, devices...)
	if p.WriteAnywhere {
		grant(config.HandledAccessFS&^readRights, "/")
	}
	if p.UnixSockets {
		grant(ll.AccessFSResolveUnix, "/")
	}

	var rules []landlock.Rule
	for path, rights := range grants {
		// Refusing links here closes the gap between checking a path and using it.
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
			Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
		})
		if errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("open %s: %w", path, err)
		}
		defer unix.Close(fd)
		opened := fmt.Sprintf("/proc/self/fd/%d", fd)
		if info, err := os.Stat(opened); err != nil || !info.IsDir() {
			rights &= fileRights
		}
		rules = append(rules, landlock.PathAccess(rights, opened))
	}
	fd, _, err := config.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return nil, fmt.Errorf("build the Landlock rules: %w", err)
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// restrictor names the helper that applies the policy on this kernel.
func (p *Policy) restrictor() string {
	if version, _, _ := Support(); version >= socketABI || nativeArchitecture == 0 || p.UnixSockets || p.WriteAnywhere {
		return restrictorName
	}
	return socketlessName
}

// restrict binds the calling thread, and so the program that it executes next.
func restrict(ruleset int, socketless bool) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid new privileges: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("apply the Landlock rules: %w", err)
	}
	if socketless {
		if err := closeUnixSockets(); err != nil {
			return err
		}
	}
	// The host may itself have inherited open files.
	return unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
}

// dropCapabilities matters when the host is root, whose capabilities reach
// around Landlock. The one that stays lets it work in another user's workspace.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}
