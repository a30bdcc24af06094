package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// wazero's compiler cannot be interrupted, and a hostile function can make it
// take any amount of time and memory. So it runs in a child process, which is
// this same program under another name, and leaves its output in a folder.
const compilerName = "hookcell-compiler"

// How the compiler exits.
const (
	exitCrashed = 2 + iota // as any Go program does when it panics
	exitInvalid
	exitTooSlow
	exitTooLarge
	exitNoSpace
	exitFailed
)

// Taking over in init works in every program that embeds the host, and in tests.
func init() {
	if len(os.Args) == 4 && os.Args[0] == compilerName {
		cpu, _ := time.ParseDuration(os.Args[2])
		memory, _ := strconv.ParseInt(os.Args[3], 10, 64)
		debug.SetMemoryLimit(memory - memory/4)
		go exitWhenOver(cpu, uint64(memory))
		os.Exit(compileStdin(os.Args[1]))
	}
}

func runtimeConfig() wazero.RuntimeConfig {
	const features = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst
	return wazero.NewRuntimeConfig().WithCoreFeatures(features)
}

func compileStdin(dir string) (status int) {
	ctx := context.Background()
	binary, readErr := io.ReadAll(os.Stdin)
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err = errors.Join(readErr, err); err != nil {
		return report(err, exitFailed)
	}
	if _, err = wazero.NewRuntimeWithConfig(ctx, runtimeConfig().WithCompilationCache(cache)).CompileModule(ctx, binary); err == nil {
		return 0
	}
	return report(err, exitInvalid)
}

// report prints an error and returns its exit status: the given one, unless the
// system was at fault.
func report(err error, status int) int {
	fmt.Fprintln(os.Stderr, err)
	switch errno, fromSystem := errors.AsType[syscall.Errno](err); {
	case errno == syscall.ENOSPC:
		return exitNoSpace
	case fromSystem:
		return exitFailed
	}
	return status
}

func exitWhenOver(cpu time.Duration, memory uint64) {
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		var usage syscall.Rusage
		if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
			os.Exit(exitFailed)
		}
		if time.Duration(usage.Utime.Nano()+usage.Stime.Nano()) > cpu {
			os.Exit(exitTooSlow)
		}
		if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > memory {
			os.Exit(exitTooLarge)
		}
	}
}

// compile leaves the machine code of a metered module in dir.
func compile(ctx context.Context, binary []byte, dir string, limits Limits) error {
	// Unlike its path, this stays the running program through an upgrade.
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return fmt.Errorf("start the compiler: %w", err)
		}
	}
	var stderr strings.Builder
	child := exec.CommandContext(ctx, self, dir, limits.CompileTime.String(), strconv.FormatInt(int64(limits.CompileMemory), 10))
	child.Args[0] = compilerName
	child.Env = []string{"GOMAXPROCS=1", "GOGC=300", "GOTRACEBACK=none"}
	child.Stdin, child.Stderr = bytes.NewReader(binary), &stderr
	err := child.Run()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	message, _, _ := strings.Cut(stderr.String(), "\n")
	switch child.ProcessState.ExitCode() {
	case exitInvalid:
		return badModule("it is not valid WebAssembly: %s", message)
	case exitCrashed:
		return badModule("it crashed the compiler: %s", message)
	case exitTooSlow:
		return badModule("compiling it takes more than %s (limits.rule.compileTime)", limits.CompileTime)
	case exitTooLarge:
		return badModule("compiling it takes more than %s of memory (limits.rule.compileMemory)", limits.CompileMemory)
	case exitNoSpace:
		return fmt.Errorf("store the compiled module: %w", syscall.ENOSPC)
	}
	return fmt.Errorf("run the compiler: %w: %s", err, message)
}
