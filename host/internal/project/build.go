package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ModuleFile is the name of what [Build] writes.
const ModuleFile = "rule.wasm"

// toolchain builds the projects that hold a file matching its marker.
type toolchain struct {
	marker string
	// needs tells a user what to install.
	needs string
	build func(builder) error
}

var toolchains = []toolchain{
	{"Cargo.toml", `Rust 1.85 or later (https://rustup.rs), then "rustup target add wasm32-unknown-unknown"`, buildRust},
	{"*.go", "Go 1.27 or later (https://go.dev/dl)", buildGo},
	{"package.json", "Node.js 26 or later with npm (https://nodejs.org)", buildScript},
	{"*.c", `clang and lld with the WebAssembly target ("apt install clang lld" or "brew install llvm lld")`, buildC},
}

// Build compiles the project in dir and returns the path of its module. What
// the toolchain prints goes to output.
func Build(ctx context.Context, dir string, output io.Writer) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	b := builder{ctx: ctx, dir: dir, entries: entries, output: output}
	for _, chain := range toolchains {
		if len(b.matching(chain.marker)) == 0 {
			continue
		}
		switch err := chain.build(b); {
		case errors.Is(err, exec.ErrNotFound):
			return "", fmt.Errorf("%w: install %s", err, chain.needs)
		case err != nil:
			return "", fmt.Errorf("%w (the build needs %s)", err, chain.needs)
		}
		return filepath.Join(dir, ModuleFile), nil
	}
	return "", fmt.Errorf(`no rule project in %q: it has no Go or C file, Cargo.toml or package.json; "hookcell rules new" writes one`, dir)
}

// builder runs a toolchain's programs in a project's folder.
type builder struct {
	ctx     context.Context
	dir     string
	entries []os.DirEntry
	output  io.Writer
}

func (b builder) matching(pattern string) (names []string) {
	for _, entry := range b.entries {
		if match, _ := filepath.Match(pattern, entry.Name()); match {
			names = append(names, "./"+entry.Name())
		}
	}
	return names
}

func (b builder) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, b.output, b.output
	return cmd
}

func run(cmd *exec.Cmd) error {
	err := cmd.Run()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return fmt.Errorf("%s failed: %w", cmd.Args[0], err)
	}
	return err
}

// buildGo leaves out paths and commit ids, so that the same source gives the
// same digest anywhere and "rules apply" sees no change.
func buildGo(b builder) error {
	cmd := b.command("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", ModuleFile, ".")
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	return run(cmd)
}

func buildRust(b builder) error {
	var messages bytes.Buffer
	cmd := b.command("cargo", "build", "--quiet", "--release", "--target=wasm32-unknown-unknown", "--message-format=json-render-diagnostics")
	cmd.Stdout = &messages
	if err := run(cmd); err != nil {
		return err
	}
	// Only cargo knows where its output went. The project's own comes last.
	for _, line := range slices.Backward(bytes.Split(messages.Bytes(), []byte("\n"))) {
		var artifact struct{ Filenames []string }
		if json.Unmarshal(line, &artifact) != nil {
			continue
		}
		for _, name := range artifact.Filenames {
			if strings.HasSuffix(name, ".wasm") {
				module, err := os.ReadFile(name)
				if err != nil {
					return err
				}
				return os.WriteFile(filepath.Join(b.dir, ModuleFile), module, 0o666)
			}
		}
	}
	return errors.New(`cargo made no module: Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
}

func buildScript(b builder) error {
	installed := b.command("node", "--eval", `for (const p of ["binaryen", "esbuild", "quickjs-wasi/quickjs.wasm"]) import.meta.resolve(p)`, "--input-type=module")
	if installed.Stderr = nil; installed.Run() != nil {
		if err := run(b.command("npm", "install", "--include=dev", "--no-audit", "--no-fund")); err != nil {
			return err
		}
	}
	return run(b.command("npm", "run", "--silent", "build"))
}

// buildC puts the stack first, so that an overflow traps instead of
// overwriting data.
func buildC(b builder) error {
	flags := []string{
		"--target=wasm32", "-O2", "-Wall", "-Wextra", "-mbulk-memory", "-ffreestanding", "-nostdlib",
		"-Wl,--no-entry,--stack-first", "-Ihookcell", "-o", ModuleFile,
	}
	return run(b.command("clang", append(flags, b.matching("*.c")...)...))
}
