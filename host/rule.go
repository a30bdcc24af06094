package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/text"
)

// parallelCalls bounds how many deliveries one Go function is given at once.
const parallelCalls = 64

// Rule decides which deliveries become sessions. It needs Run or Module.
type Rule struct {
	ID string
	// Kind selects deliveries, as in "github".
	Kind string
	// Events, if not empty, are the only ones that the rule is called for.
	Events []string
	// Grants allow its answers more than the defaults.
	Grants api.Grants

	// Run answers nil or a request. It is called concurrently, each time with its
	// own copy of the delivery, and must return once ctx ends. An error or a panic
	// fails only that call.
	Run func(ctx context.Context, delivery abi.Delivery) (*abi.SessionRequest, error)

	// Module is run in the sandbox, with no capabilities, and reads Config at /config.
	Module *Module
	Config json.RawMessage
}

// Register starts offering deliveries to a rule. Calling dispose hides the rule,
// cancels its calls, waits for them and frees its id; it may be called twice.
func (h *Host) Register(rule Rule) (dispose func(), err error) {
	runnable := dispatch.Rule{ID: rule.ID, Events: slices.Clone(rule.Events), Kind: rule.Kind, Grants: rule.Grants}
	switch {
	case rule.Run != nil && rule.Module != nil:
		return nil, fmt.Errorf("webhook rule %q has both Run and Module", rule.ID)
	case rule.Run != nil:
		runnable.Run, runnable.Parallel = rule.runNative, parallelCalls
	case rule.Module != nil:
		var config *document.Payload
		if rule.Config != nil {
			if config, err = document.Parse(bytes.Clone(rule.Config)); err != nil {
				return nil, fmt.Errorf("webhook rule %q config is %w", rule.ID, err)
			}
		}
		runnable.Run = func(ctx context.Context, doc *document.Document, trace *sandbox.Trace) (sandbox.Result, error) {
			return rule.Module.loaded.Run(ctx, sandbox.Call{Document: doc, Config: config, Trace: trace})
		}
	}
	registration, err := h.node.Runtime.Register(runnable)
	if err != nil {
		return nil, err
	}
	return registration.Dispose, nil
}

func (rule Rule) runNative(ctx context.Context, doc *document.Document, _ *sandbox.Trace) (result sandbox.Result, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = &sandbox.Failure{Kind: sandbox.KindTrap, Message: text.Printable(fmt.Sprint("panic: ", panicked))}
		}
	}()
	delivery := doc.Delivery()
	delivery.Event.Payload = bytes.Clone(delivery.Event.Payload)
	request, err := rule.Run(ctx, delivery)
	if err == nil && request != nil {
		result.Answer, err = json.Marshal(request)
	}
	if err != nil {
		return result, &sandbox.Failure{Kind: sandbox.KindFail, Message: text.Printable(err.Error())}
	}
	return result, nil
}

// Module is a compiled WebAssembly rule, which any number of rules may share.
type Module struct{ loaded *sandbox.Module }

// LoadModule checks and compiles a module. Its error names what is wrong with it.
func (h *Host) LoadModule(ctx context.Context, wasm []byte) (*Module, error) {
	loaded, err := h.node.Engine.Load(ctx, wasm)
	if err != nil {
		return nil, err
	}
	return &Module{loaded}, nil
}

// Close frees the module before the host closes. Dispose of its rules first.
func (m *Module) Close() { m.loaded.Close() }
