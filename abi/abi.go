// Package abi is the contract between hookcell and its rules: the names a
// module imports and exports, the codes they return, the delivery a rule reads
// and the session request it answers with. docs/abi.md is the prose version.
package abi

// Version is the ABI version this host speaks.
const Version = 1

// ImportModule is the WebAssembly module name of every host function.
const ImportModule = "hookcell_v1"

// What a module exports.
const (
	ExportMemory     = "memory"
	ExportRun        = "hookcell_run"
	ExportInitialize = "_initialize"
	// ExportStart marks a WASI command, which uses stdin and stdout in place
	// of the host functions.
	ExportStart = "_start"
)

// What a module may import from [ImportModule].
const (
	FuncGetJSON = "get_json"
	FuncGetText = "get_text"
	FuncSetText = "set_text"
	FuncSetJSON = "set_json"
	FuncLog     = "log"
	FuncFail    = "fail"
	FuncCall    = "call"
)

// What the getters return in place of a length.
const (
	Absent    = -1
	NotString = -2
)

// What [FuncCall] returns.
const (
	CallDone       = 0
	CallNotGranted = -1
	CallFailed     = -2
)

// ResultPointer is where the result or error of the last [FuncCall] is read.
const ResultPointer = "/result"

// LogLevel is the first parameter of [FuncLog].
type LogLevel int32

// The levels of a rule's log.
const (
	LogDebug LogLevel = iota
	LogInfo
	LogWarn
	LogError
)

// String names the level. An unknown one counts as the nearest.
func (l LogLevel) String() string {
	return [...]string{"debug", "info", "warn", "error"}[min(max(l, LogDebug), LogError)]
}
