package sandbox

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/units"
	"github.com/hookcell/hookcell/host/internal/wasm"
)

func requireRefused(t *testing.T, e *Engine, module []byte, want string) {
	t.Helper()
	_, err := e.Load(t.Context(), module)
	var refused *ModuleError
	require.ErrorAs(t, err, &refused, want)
	assert.Contains(t, refused.Reason, want)
}

func TestBadModulesAreNamed(t *testing.T) {
	renamed := func(name, from, to string) []byte {
		return bytes.ReplaceAll(fixture(t, name), []byte(from), []byte(to))
	}
	notAReactor, err := buildGo("./testdata/guest", "exe")
	require.NoError(t, err)
	source, err := os.ReadFile("testdata/loop.wat")
	require.NoError(t, err)

	e := newEngine(t, "", func(l *Limits) { l.Memory, l.ModuleSize = 8*units.MiB, 16*units.MiB })
	for want, module := range map[string][]byte{
		"the file is empty":                      nil,
		"it is a text file":                      []byte("\ufeffpackage main\r\n"),
		"it is WebAssembly text":                 source,
		"it is a native program":                 []byte("\x7fELF\x02\x01\x01\x00"),
		"it is a component-model binary":         []byte("\x00asm\x0d\x00\x01\x00"),
		"it is cut short":                        fixture(t, "trap")[:40],
		"built without -buildmode=c-shared":      notAReactor,
		"another ABI version (hookcell_v2)":      renamed("trap", "hookcell_v1", "hookcell_v2"),
		`"hookcell_v1.lag", which does not`:      renamed("trap", "\x03log", "\x03lag"),
		`"environment.log", which the host`:      renamed("trap", "hookcell_v1", "environment"),
		"as (i32, i64) -> (), which must be":     fixture(t, "wrong-signature"),
		"hookcell_run as () -> (i32)":            fixture(t, "wrong-entry"),
		"exports neither the function":           renamed("null", "hookcell_run", "hookcell_ran"),
		"does not export its memory":             renamed("null", "memory", "storey"),
		"not valid WebAssembly":                  renamed("trap", "\x6e\x0b", "\x80\x0b"),
		"there is no answer to set":              fixture(t, "early-answer"),
		"it starts with 16 MiB of memory":        fixture(t, "host-calls"),
		"it is 17 MiB, and the limit is 16 MiB ": make([]byte, 17*units.MiB),
	} {
		requireRefused(t, e, module, want)
	}
	assert.Empty(t, e.shared)
}

// tangledModule has a function whose compilation takes time and memory in
// proportion to the square of its size: many locals, all live across many loops.
func tangledModule(n int) []byte {
	body := append(binary.AppendUvarint([]byte{1}, uint64(n)), wasm.I32)
	body = append(body, bytes.Repeat([]byte("\x03\x40"), n)...) // loop
	for local := range uint64(n) {
		index := binary.AppendUvarint(nil, local)
		// local.get, i32.load, local.tee, br_if 0, end
		body = slices.Concat(body, []byte{0x20}, index, []byte{0x28, 2, 0, 0x22}, index, []byte{0x0d, 0, 0x0b})
	}
	sized := func(content []byte) []byte {
		return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
	}
	return slices.Concat([]byte(wasm.Header+"\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x05\x03\x01\x00\x01"),
		[]byte{7}, sized([]byte("\x02\x06memory\x02\x00\x0chookcell_run\x00\x00")),
		[]byte{10}, sized(append([]byte{1}, sized(append(body, 0x0b))...)))
}

func TestCompilationIsBounded(t *testing.T) {
	hostile := tangledModule(5000)
	requireRefused(t, newEngine(t, "", func(l *Limits) { l.CompileTime = 100 * time.Millisecond }), hostile, "compiling it takes more than 100ms")
	requireRefused(t, newEngine(t, "", func(l *Limits) { l.CompileMemory = 32 * units.MiB }), hostile, "more than 32 MiB of memory")

	e := newEngine(t, "", nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := e.Load(ctx, hostile)
	assert.Equal(t, context.DeadlineExceeded, err)
	load(t, e, tangledModule(3))
}

func cacheFiles(t testing.TB, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
	require.NoError(t, err)
	return files
}

func TestCompiledCodeSurvivesARestartAndIsRepaired(t *testing.T) {
	dir := t.TempDir()
	restart := func() os.FileInfo {
		e := newEngine(t, dir, nil)
		m := load(t, e, fixture(t, "residue"))
		run(t, m, newCall(t, "{}", "{}"))
		m.Close()
		require.NoError(t, e.Close())
		files := cacheFiles(t, dir)
		require.Len(t, files, 1)
		info, err := os.Stat(files[0])
		require.NoError(t, err)
		return info
	}
	first := restart()
	assert.Equal(t, first.ModTime(), restart().ModTime())

	require.NoError(t, os.Truncate(cacheFiles(t, dir)[0], first.Size()/2))
	assert.Equal(t, first.Size(), restart().Size())

	e := newEngine(t, dir, nil)
	e.tidy(time.Now())
	assert.Len(t, cacheFiles(t, dir), 1)
	e.tidy(time.Now().Add(keepUnused))
	assert.Empty(t, cacheFiles(t, dir))
}

func TestModulesShareAProgramUntilTheLastCloses(t *testing.T) {
	dir := t.TempDir()
	e, call := newEngine(t, dir, nil), newCall(t, "{}", "{}")
	modules := make([]*Module, 4)
	var group sync.WaitGroup
	for i := range modules {
		group.Go(func() { modules[i] = load(t, e, fixture(t, "residue")) })
	}
	group.Wait()
	last := e.Share(modules[0].Digest())
	for _, m := range modules {
		assert.Same(t, last.shared, m.shared)
		m.Close()
		m.Close()
		_, err := m.Run(t.Context(), call)
		assert.ErrorIs(t, err, ErrClosed)
	}

	run(t, last, call)
	for _, idle := range []int{1, 0} {
		e.tidy(time.Now().Add(keepUnused))
		assert.Len(t, last.shared.program.Load().idle, idle)
	}
	run(t, last, call)
	assert.Len(t, cacheFiles(t, dir), 1)

	last.Close()
	assert.Nil(t, e.Share(last.Digest()))
	await(t, "the compiled code to go", func() bool {
		e.tidy(time.Now().Add(keepUnused))
		return len(cacheFiles(t, dir)) == 0
	})
	require.NoError(t, e.Close())
	_, err := e.Load(t.Context(), fixture(t, "null"))
	assert.ErrorIs(t, err, ErrClosed)
}

func TestClosingAModuleLetsItsCallFinish(t *testing.T) {
	e := newEngine(t, "", nil)
	m, call := load(t, e, fixture(t, "page-faults")), newCall(t, "{}", "{}")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := m.Run(ctx, call)
		ended <- err
	}()
	await(t, "the call to run", func() bool { return len(e.slowLane) > 0 })
	m.Close()
	await(t, "the module to close", func() bool { return m.shared.program.Load() == nil })
	cancel()
	assert.Equal(t, context.Canceled, <-ended)
}

// distinctModule returns a module whose compiled form differs for each n.
func distinctModule(t testing.TB, n int) []byte {
	return bytes.Replace(fixture(t, "residue"), []byte("uniq"), binary.LittleEndian.AppendUint32(nil, uint32(n)), 1)
}

func TestRemovedModulesDoNotPileUpOnDisk(t *testing.T) {
	dir := t.TempDir()
	e := newEngine(t, dir, nil)
	for n := range 10 {
		load(t, e, distinctModule(t, n)).Close()
		await(t, "the module to close", func() bool {
			e.cache.mu.Lock()
			defer e.cache.mu.Unlock()
			return len(e.cache.users) == 0
		})
	}
	assert.Len(t, cacheFiles(t, dir), keepReleased+1)
}

func TestQuickCallAllocatesNothing(t *testing.T) {
	m, call := review(t), newCall(t, `{"action":"opened","repository":{"full_name":"acme/web"}}`, `{"repository":"acme/api"}`)
	call.Trace = new(Trace)
	assert.Equal(t, Result{Pure: true}, run(t, m, call))
	ctx := t.Context()
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = m.Run(ctx, call) }))
}

func TestLimitsAreValidated(t *testing.T) {
	limits := DefaultLimits()
	limits.Memory = units.GiB
	assert.ErrorContains(t, limits.Validate(), "limits.rule.memory must be at most 512 MiB")
	limits.Timeout = 0
	assert.EqualError(t, limits.Validate(), "limits.rule.timeout must be above zero")
}
