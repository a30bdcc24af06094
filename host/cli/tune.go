package cli

import (
	"os"

	"github.com/hookcell/hookcell/host/internal/config"
)

// ballastSize is allocated and never touched. The heap is small, so without it a
// burst of deliveries brings a collection, and a pause for them, twice a second.
const ballastSize = 64 << 20

// diskWaiters is how many goroutines keep a processor while they wait for the
// disk: two syncs of the intake, and SQLite's writer.
const diskWaiters = 3

// newBallast returns what the caller must keep alive.
func newBallast() []byte {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	return make([]byte, ballastSize)
}

// wantsSpareProcessors reports whether the host has [diskWaiters], and its
// operator has left the number of processors open.
func wantsSpareProcessors(c config.Config) bool {
	return c.Database == "" && c.Journal.Enabled && os.Getenv("GOMAXPROCS") == ""
}
