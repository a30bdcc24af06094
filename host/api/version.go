package api

import "runtime/debug"

// Version is the version of the running program, as the Go toolchain stamped it.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
