package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/units"
)

const maxCapabilityNameBytes = 200

// capabilityState is a call's use of capabilities so far.
type capabilityState struct {
	capabilityCalls int
	capabilityTime  time.Duration
	// capabilityResult is what the rule reads at [abi.ResultPointer].
	capabilityResult *document.Payload
}

func (c *call) useCapability(name, request []byte) (status int32) {
	c.impure = true
	c.capabilityCalls++
	switch {
	case c.initializing():
		c.fail(KindCall, "no capability can be used during initialisation")
	case c.capabilityCalls > maxCapabilityCalls:
		c.fail(KindCall, "the rule used capabilities more than %d times", maxCapabilityCalls)
	case len(name) > maxCapabilityNameBytes:
		c.fail(KindCall, "the name of a capability is longer than %d bytes", maxCapabilityNameBytes)
	case len(request) > MaxAnswerBytes:
		c.fail(KindCall, "the request to %q is larger than %s", name, units.Bytes(MaxAnswerBytes))
	}
	c.spend(len(request))
	request, err := ownJSON(request)
	if err != nil {
		c.fail(KindCall, "the request to %q is %v", name, err)
	}
	result, err := c.serveCapability(string(name), request)
	if err == nil {
		if c.capabilityResult, err = document.Parse(result); err == nil {
			return abi.CallDone
		}
		err = fmt.Errorf("the result is %w", err)
	}
	c.capabilityResult, _ = document.Parse(document.AppendQuoted(nil, err.Error()))
	if errors.Is(err, ErrNotGranted) {
		return abi.CallNotGranted
	}
	return abi.CallFailed
}

func (c *call) serveCapability(name string, request []byte) (result []byte, err error) {
	if c.Capabilities == nil {
		return nil, fmt.Errorf("the capability %q is %w", name, ErrNotGranted)
	}
	c.wait(func() error {
		start := time.Now()
		ctx, cancel := context.WithTimeout(c.ctx, maxCapabilityTime-c.capabilityTime)
		defer cancel()
		result, err = c.Capabilities(ctx, c.Document, name, request)
		c.capabilityTime += time.Since(start)
		switch {
		case c.ctx.Err() != nil:
			return c.ctx.Err()
		case ctx.Err() != nil:
			return &Failure{Kind: KindTimeout, Message: fmt.Sprintf("the rule waited for capabilities for more than %s", maxCapabilityTime)}
		case errors.Is(err, ErrUnavailable):
			return fmt.Errorf("capability %q: %w", name, err)
		}
		return nil
	})
	return result, err
}

// ownJSON checks a guest's JSON and copies it, with U+FFFD for invalid UTF-8
// and without the space around it.
func ownJSON(raw []byte) ([]byte, error) {
	p, err := document.Parse(bytes.ToValidUTF8(raw, []byte("\ufffd")))
	if err != nil {
		return nil, err
	}
	defer p.Release()
	value, _ := p.Lookup("")
	return value, nil
}
