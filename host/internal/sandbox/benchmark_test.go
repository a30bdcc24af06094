package sandbox

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// cpuTime is what the process spends on n runs, for each. Unlike the wall
// clock, it means something on a busy machine.
func cpuTime(b *testing.B, n int, run func()) float64 {
	now := func() int64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	start := now()
	for range n {
		run()
	}
	return float64(now()-start) / float64(n) / 1e3
}

func settledMiB(b *testing.B) float64 {
	for range 3 { // Machine code is freed by a finalizer.
		debug.FreeOSMemory()
	}
	return hosttest.MemoryMiB(b, os.Getpid(), "VmRSS")
}

func reviewBinary(b *testing.B) []byte {
	binary, err := buildGo(reviewFolder, "c-shared")
	require.NoError(b, err)
	return binary
}

// otherRepository makes the review rule read three fields and its config, and answer null.
func otherRepository(b *testing.B) Call {
	call := newCall(b, reviewSample(b), `{"repository":"acme/web"}`)
	call.Trace = new(Trace)
	return call
}

// BenchmarkReset compares a call, reset included, with a fresh wazero instance.
func BenchmarkReset(b *testing.B) {
	m, plain, call, ctx := review(b), newPlainHost(b, reviewBinary(b)), otherRepository(b), b.Context()
	var fresh, reused float64
	for b.Loop() {
		fresh += cpuTime(b, 20, func() { _, _ = plain.runFresh(b, call) })
		reused += cpuTime(b, 20_000, func() { _, _ = m.Run(ctx, call) })
	}
	b.ReportMetric(reused/float64(b.N), "µs/call")
	b.ReportMetric(fresh/float64(b.N), "µs/fresh")
	b.ReportMetric(fresh/reused, "x-faster")
}

// BenchmarkMetering compares a Go guest that parses 24 KB of JSON with the same
// guest unmetered. Neither is reset, so both collect their garbage alike.
func BenchmarkMetering(b *testing.B) {
	binary, err := buildGo("./testdata/guest", "c-shared")
	require.NoError(b, err)
	sample := reviewSample(b)
	payload := "[" + strings.Repeat(sample+",", 24_000/len(sample)) + sample + "]"
	plain, parse, ctx := newPlainHost(b, binary), newCall(b, payload, `{"steps":[["parse"]]}`), b.Context()
	entry := plain.instantiate(b).ExportedFunction(abi.ExportRun)
	in, err := guest(b).shared.program.Load().newInstance(ctx)
	require.NoError(b, err)
	defer in.close()

	var metered, unmetered, withReset float64
	for b.Loop() {
		unmetered += cpuTime(b, 50, func() {
			_, err := plain.runOn(entry, parse)
			require.NoError(b, err)
		})
		metered += cpuTime(b, 50, func() {
			_, err := in.run(ctx, &parse)
			require.NoError(b, err)
			in.memory.Unwatch()
			common.memory.release(in.call.share)
			in.call = call{instance: in, wasi: in.call.wasi}
		})
		withReset += cpuTime(b, 50, func() { run(b, guest(b), parse) })
	}
	b.ReportMetric(metered/unmetered, "x-unmetered")
	b.ReportMetric(unmetered/float64(b.N), "µs/unmetered")
	b.ReportMetric(withReset/float64(b.N), "µs/call")
}

// variants returns copies of a Go rule that share neither code nor snapshot.
func variants(binary []byte, n int) (copies [][]byte) {
	for i := range n {
		// The first global is the stack pointer, whose first value is never read.
		copies = append(copies, bytes.Replace(binary, []byte("\x08\x7f\x01\x41\x00\x0b"), []byte{8, 0x7f, 1, 0x41, byte(i), 0x0b}, 1))
	}
	return copies
}

// BenchmarkTwentyModules runs twenty different Go modules in turn, of which
// one call in fifty answers with a session.
func BenchmarkTwentyModules(b *testing.B) {
	dir, binaries := b.TempDir(), variants(reviewBinary(b), 20)
	loadAll := func() (e *Engine, modules []*Module) {
		e = newEngine(b, dir, nil)
		for _, binary := range binaries {
			modules = append(modules, load(b, e, binary))
		}
		require.Len(b, e.shared, len(binaries))
		return e, modules
	}
	e, _ := loadAll()
	require.NoError(b, e.Close())

	var modules []*Module
	before := settledMiB(b)
	start := cpuTime(b, 1, func() { _, modules = loadAll() })
	miss, match, ctx := otherRepository(b), newCall(b, reviewSample(b), `{"repository":"acme/api","workspacePath":"/srv"}`), b.Context()
	deliver := func(call Call) {
		for _, m := range modules {
			_, _ = m.Run(ctx, call)
		}
	}
	var missing, matching float64
	for b.Loop() {
		matching += cpuTime(b, 1, func() { deliver(match) })
		missing += cpuTime(b, 49, func() { deliver(miss) })
	}
	b.ReportMetric(missing/float64(b.N)/20, "µs/null")
	b.ReportMetric(matching/float64(b.N)/20, "µs/answer")
	b.ReportMetric(start/1e3/20, "ms/warm-load")
	b.ReportMetric((settledMiB(b)-before)/20, "MiB/module")
}

// BenchmarkHostile reports how late each hostile guest ends, and the peak
// memory of the process meanwhile.
func BenchmarkHostile(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(hostileGuests)) {
		b.Run(name, func(b *testing.B) {
			m, call := load(b, common, fixture(b, name)), newCall(b, "{}", "{}")
			call.Timeout = 500 * time.Millisecond
			settledMiB(b)
			require.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0), "reset the peak")
			var late time.Duration
			for b.Loop() {
				start := time.Now()
				_, err := m.Run(b.Context(), call)
				late = max(late, time.Since(start)-call.Timeout)
				require.Error(b, err)
				m.shared.program.Load().busy.Wait()
			}
			b.ReportMetric(late.Seconds()*1e3, "ms-late")
			b.ReportMetric(hosttest.MemoryMiB(b, os.Getpid(), "VmHWM"), "peak-MiB")
		})
	}
}

// BenchmarkUploads loads, runs and closes 500 different modules, and reports
// what the last 400 added.
func BenchmarkUploads(b *testing.B) {
	dir := b.TempDir()
	e, call, n := newEngine(b, dir, nil), newCall(b, "{}", "{}"), 0
	measure := func(uploads int) (memory, disk, descriptors float64) {
		for range uploads {
			n++
			m, err := e.Load(b.Context(), distinctModule(b, n))
			require.NoError(b, err)
			run(b, m, call)
			m.Close()
		}
		memory = settledMiB(b)
		require.NoError(b, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil {
				info, _ := entry.Info()
				disk += float64(info.Size()) / 1024
			}
			return err
		}))
		open, _ := os.ReadDir("/proc/self/fd")
		return memory, disk, float64(len(open))
	}
	for b.Loop() {
		memory, disk, descriptors := measure(100)
		memoryAfter, diskAfter, descriptorsAfter := measure(400)
		b.ReportMetric(memoryAfter-memory, "MiB-more")
		b.ReportMetric(diskAfter-disk, "disk-KiB-more")
		b.ReportMetric(descriptorsAfter-descriptors, "files-more")
	}
}
