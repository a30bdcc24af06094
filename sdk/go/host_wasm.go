package hookcell

import (
	"strconv"
	"unsafe"
)

//go:wasmimport hookcell_v1 get_json
//go:noescape
func getJSON(pointer *byte, pointerLen int32, buf *byte, bufLen int32) int32

//go:wasmimport hookcell_v1 get_text
//go:noescape
func getText(pointer *byte, pointerLen int32, buf *byte, bufLen int32) int32

//go:wasmimport hookcell_v1 set_text
func setText(pointer, value string)

//go:wasmimport hookcell_v1 set_json
func setJSON(pointer, value string)

//go:wasmimport hookcell_v1 log
func log(level int32, message string)

//go:wasmimport hookcell_v1 fail
func fail(message string)

//go:wasmimport hookcell_v1 call
func call(name, request string) int32

// host is the real host, reached through the module's imports.
type host struct{}

func (host) get(as format, pointer, buf []byte) int {
	if as == asText {
		return int(getText(unsafe.SliceData(pointer), int32(len(pointer)), unsafe.SliceData(buf), int32(len(buf))))
	}
	return int(getJSON(unsafe.SliceData(pointer), int32(len(pointer)), unsafe.SliceData(buf), int32(len(buf))))
}

func (host) log(level Level, message string) { log(int32(level), message) }

func (host) call(name, request string) int32 { return call(name, request) }

//go:wasmexport hookcell_run
func run() {
	if registered == nil {
		fail("no rule is registered: call hookcell.Handle from func init, since main never runs")
	}
	session, err := registered(Delivery{})
	if err != nil {
		fail(err.Error())
	}
	if session != nil {
		answer(session)
	}
}

func answer(s *Session) {
	setJSON("", "{}") // A session with no fields is a mistake to report, not a null.
	for _, field := range [...]struct{ pointer, value string }{
		{"/workspacePath", s.WorkspacePath},
		{"/title", s.Title},
		{"/prompt", s.Prompt},
		{"/agentPreset", s.AgentPreset},
		{"/permissionPreset", s.PermissionPreset},
		{"/model/provider", s.Model.Provider},
		{"/model/model", s.Model.Model},
		{"/concurrency/key", s.Concurrency.Key},
		{"/concurrency/mode", s.Concurrency.Mode},
		{"/concurrency/debounce", s.Concurrency.Debounce},
		{"/concurrency/cooldown", s.Concurrency.Cooldown},
		{"/checkout/repository", s.Checkout.Repository},
		{"/checkout/sha", s.Checkout.SHA},
		{"/checkout/ref", s.Checkout.Ref},
		{"/checkout/base", s.Checkout.Base},
		{"/reply/type", s.Reply.Type},
		{"/reply/destination", s.Reply.Destination},
	} {
		if field.value != "" {
			setText(field.pointer, field.value)
		}
	}
	if s.Model.MaxTokens != 0 {
		setJSON("/model/maxTokens", strconv.FormatInt(s.Model.MaxTokens, 10))
	}
}
