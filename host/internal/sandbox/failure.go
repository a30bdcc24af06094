package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/host/internal/text"
)

// ModuleError says why a module cannot be a rule.
type ModuleError struct {
	// Reason is printable, and says how to put it right where that is known.
	Reason string
	// Failure is set if the module failed while it initialised.
	Failure *Failure
}

func (e *ModuleError) Error() string { return "the module cannot be a rule: " + e.Reason }

func badModule(format string, args ...any) error {
	return &ModuleError{Reason: text.Line(fmt.Sprintf(format, args...), maxLineBytes)}
}

// Kind is the way in which a rule failed.
type Kind string

// The kinds of failure.
const (
	// KindTrap is a WebAssembly trap, which is also how most languages panic.
	KindTrap    Kind = "trap"
	KindTimeout Kind = "timeout"
	KindMemory  Kind = "memory"
	KindStack   Kind = "stack"
	// KindPointer is a malformed JSON pointer or an address outside memory.
	KindPointer Kind = "bad pointer"
	// KindAnswer is an answer that is too large, too deep or not JSON.
	KindAnswer Kind = "bad answer"
	// KindCall is a wrong use of a host function.
	KindCall Kind = "bad call"
	KindFail Kind = "fail"
	KindExit Kind = "exit"
)

// Failure is a rule's own failure. Its texts are printable and bounded.
type Failure struct {
	Kind    Kind
	Message string
	Logs    []Log
	// Stack names the functions that were running, innermost first.
	Stack []string
}

func (f *Failure) Error() string { return string(f.Kind) + ": " + f.Message }

// errFinished stops a guest that has exited with status 0.
var errFinished = errors.New("finished")

// stop ends the call from inside a host function: wazero recovers the panic
// and unwinds the guest.
func (c *call) stop(reason error) {
	c.stopped = reason
	panic(reason)
}

func (c *call) fail(kind Kind, format string, args ...any) {
	c.stop(&Failure{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

// explain turns what wazero returned into a [Failure], unless the call was
// stopped for a reason that is not the rule's.
func (c *call) explain(err error) error {
	summary, frames, _ := strings.Cut(err.Error(), "\n")
	failure, isFailure := errors.AsType[*Failure](c.stopped)
	switch {
	case c.stopped != nil && !isFailure:
		return c.stopped
	case isFailure:
	case strings.HasSuffix(summary, "stack overflow"):
		failure = stackOverflow()
	default:
		failure = &Failure{Kind: KindTrap, Message: strings.TrimPrefix(summary, "wasm error: ")}
	}
	failure.Logs = c.log.finish()
	if c.log.panicked != "" && (failure.Kind == KindTrap || failure.Kind == KindExit) {
		failure.Kind, failure.Message = KindTrap, c.log.panicked
	}
	if c.deniedMemory && failure.Kind != KindMemory {
		failure.Kind, failure.Message = KindMemory, fmt.Sprintf("the rule needed more than %s (%s)", c.memoryLimit(), failure.Message)
	}
	failure.Message = text.Printable(text.Cut(failure.Message, maxLineBytes))
	failure.Stack = c.instance.program.stackTrace(frames)
	return failure
}

func stackOverflow() *Failure {
	return &Failure{Kind: KindStack, Message: "calls are nested too deeply"}
}

// wazeroFrame matches a guest function. The metered module has no names.
var wazeroFrame = regexp.MustCompile(`(?m)^\t\.\$(\d+)\(`)

func (p *program) stackTrace(frames string) []string {
	var stack []string
	for _, frame := range wazeroFrame.FindAllStringSubmatch(frames, -1) {
		metered, _ := strconv.ParseUint(frame[1], 10, 32)
		index, own := p.metered.OriginalIndex(uint32(metered))
		if name := text.Line(p.names[index], maxLineBytes); own && name != "" {
			stack = append(stack, name)
		} else if own {
			stack = append(stack, fmt.Sprintf("function %d", index))
		}
	}
	return stack
}
