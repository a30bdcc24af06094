package sandbox

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/wasm"
)

const goBuild = "GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared"

// parseRule parses a module and checks it against the ABI.
func parseRule(binary []byte) (*wasm.Module, error) {
	if !bytes.HasPrefix(binary, []byte(wasm.Header)) {
		return nil, badModule("%s", describeOtherFile(binary))
	}
	m, err := wasm.Parse(binary)
	if err != nil {
		return nil, badModule("%v", err)
	}
	for _, imported := range m.Imports {
		if err := checkImport(imported); err != nil {
			return nil, err
		}
	}
	return m, checkExports(m)
}

func describeOtherFile(file []byte) string {
	const build = "build it with `hookcell rules build` and upload the .wasm file"
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(file, []byte(prefix)) })
	}
	switch trimmed := bytes.TrimLeft(file, "\ufeff \t\r\n"); {
	case len(file) == 0:
		return "the file is empty"
	case starts("\x00asm") && len(file) >= len(wasm.Header) && file[6] == 1:
		return "it is a component-model binary; build a core module, for wasm32-wasip1 or wasm32-unknown-unknown and not wasm32-wasip2"
	case starts("\x00asm"):
		return "its WebAssembly header is damaged or of an unknown version"
	case starts("\x7fELF", "\xcf\xfa\xed\xfe", "MZ"):
		return "it is a native program, not WebAssembly; " + build
	case starts("\x1f\x8b", "PK\x03\x04", "\x28\xb5\x2f\xfd"):
		return "it is compressed; upload the .wasm file itself"
	case starts("version https://git-lfs"):
		return "it is a Git LFS pointer; run `git lfs pull` to get the module"
	case bytes.HasPrefix(trimmed, []byte("(module")) || bytes.HasPrefix(trimmed, []byte(";;")):
		return "it is WebAssembly text; convert it with wat2wasm"
	case utf8.Valid(file) && bytes.IndexByte(file, 0) < 0:
		return "it is a text file, not WebAssembly; " + build
	}
	return "it is not WebAssembly; " + build
}

func checkImport(imported wasm.Import) error {
	name := imported.Module + "." + imported.Name
	function, found := guestImports[imported.Module][imported.Name]
	switch {
	case found && function.signature.Equal(imported.Signature):
		return nil
	case found:
		return badModule("it imports %s as %s, which must be %s", name, imported.Signature, function.signature)
	case imported.Module == abi.ImportModule:
		known := strings.Join(slices.Sorted(maps.Keys(abiFunctions)), ", ")
		return badModule("it imports %.80q, which does not exist; %s has %s", name, abi.ImportModule, known)
	case strings.HasPrefix(imported.Module, "hookcell_v"):
		return badModule("it was built for another ABI version (%.80s) and this host speaks %s; rebuild it with this host's SDK, or upgrade hookcell",
			imported.Module, abi.ImportModule)
	case imported.Module == "gojs" || imported.Module == "go":
		return badModule("it was built with GOOS=js, for a browser; build it with %s", goBuild)
	case strings.Contains(imported.Module, "wbindgen") || imported.Module == "wbg":
		return badModule("it uses wasm-bindgen, which needs a JavaScript host; remove the dependency that brings it in")
	}
	return badModule("it imports %.80q, which the host does not provide; a rule may import only from %s and %s", name, abi.ImportModule, wasiModule)
}

func checkExports(m *wasm.Module) error {
	exports := map[string]bool{}
	for _, name := range []string{abi.ExportRun, abi.ExportInitialize, abi.ExportStart} {
		signature, found := m.ExportedFunction(name)
		if !signature.Equal(wasm.Signature{}) {
			return badModule("it exports %s as %s, which must have no parameters and no result", name, signature)
		}
		exports[name] = found
	}
	setsAnswer := slices.ContainsFunc(m.Imports, func(i wasm.Import) bool {
		return i.Module == abi.ImportModule && (i.Name == abi.FuncSetText || i.Name == abi.FuncSetJSON)
	})
	switch {
	case m.BuiltByGo && exports[abi.ExportRun] && !exports[abi.ExportInitialize]:
		return badModule("it is a Go rule built without -buildmode=c-shared; build it with %s", goBuild)
	case !exports[abi.ExportRun] && !exports[abi.ExportStart]:
		return badModule("it exports neither the function %s nor, as a WASI command would, %s", abi.ExportRun, abi.ExportStart)
	case !exports[abi.ExportRun] && setsAnswer:
		return badModule("it sets an answer through %s but does not export the function %s", abi.ImportModule, abi.ExportRun)
	case !m.ExportsMemory(abi.ExportMemory):
		return badModule("it does not export its memory as %q", abi.ExportMemory)
	}
	return nil
}
