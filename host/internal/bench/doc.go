// Package bench measures the built binary beside its peers, on loopback. Run it
// with make bench; docs/performance.md has the method and the figures.
package bench
