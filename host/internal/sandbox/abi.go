package sandbox

import (
	"strings"
	"unsafe"

	"github.com/tetratelabs/wazero/api"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
)

const configPointer = "/config"

var emptyConfig, _ = document.Parse([]byte("{}"))

var abiFunctions = map[string]hostFunction{
	abi.FuncGetJSON: {signature("iiii", "i"), func(c *call, stack []uint64) {
		stack[0] = api.EncodeI32(c.getJSON(c.pointer(stack[0], stack[1]), c.bytes(stack[2], stack[3])))
	}},
	abi.FuncGetText: {signature("iiii", "i"), func(c *call, stack []uint64) {
		stack[0] = api.EncodeI32(c.getText(c.pointer(stack[0], stack[1]), c.bytes(stack[2], stack[3])))
	}},
	abi.FuncSetText: {signature("iiii", ""), func(c *call, stack []uint64) { c.set(stack, c.answer.setText) }},
	abi.FuncSetJSON: {signature("iiii", ""), func(c *call, stack []uint64) { c.set(stack, c.answer.setJSON) }},
	abi.FuncLog: {signature("iii", ""), func(c *call, stack []uint64) {
		level, message := abi.LogLevel(stack[0]), c.bytes(stack[1], stack[2])
		c.spend(min(len(message), maxLineBytes))
		c.impure = true
		c.log.add(min(max(level, abi.LogDebug), abi.LogError), message)
	}},
	abi.FuncFail: {signature("ii", ""), func(c *call, stack []uint64) {
		message := c.bytes(stack[0], stack[1])
		c.fail(KindFail, "%s", message[:min(len(message), maxLineBytes)])
	}},
	abi.FuncCall: {signature("iiii", "i"), func(c *call, stack []uint64) {
		stack[0] = api.EncodeI32(c.useCapability(c.bytes(stack[0], stack[1]), c.bytes(stack[2], stack[3])))
	}},
}

// pointer returns a valid JSON pointer. It is the guest's memory, so it must be
// copied to outlive the host function.
func (c *call) pointer(address, length uint64) string {
	raw := c.bytes(address, length)
	if len(raw) > maxPointerBytes {
		c.fail(KindPointer, "a JSON pointer is longer than %d bytes", maxPointerBytes)
	}
	c.spend(len(raw))
	pointer := unsafe.String(unsafe.SliceData(raw), len(raw))
	if !document.ValidPointer(pointer) {
		c.fail(KindPointer, "%.200q is not a JSON pointer, which starts with / and writes ~ as ~0", pointer)
	}
	return pointer
}

func (c *call) getJSON(pointer string, buffer []byte) int32 {
	raw := c.lookup(pointer)
	switch {
	case raw == nil:
		return abi.Absent
	case pointer == "":
		return int32(c.copyDocument(buffer, 0))
	}
	c.copyOut(buffer, raw)
	return int32(len(raw))
}

func (c *call) getText(pointer string, buffer []byte) int32 {
	raw := c.lookup(pointer)
	switch {
	case raw == nil:
		return abi.Absent
	case raw[0] != '"':
		return abi.NotString
	}
	c.spend(len(raw))
	text := document.Text(raw, &c.scratch)
	c.copyOut(buffer, text)
	return int32(len(text))
}

// lookup returns nil for what is absent. The whole document comes without its config.
func (c *call) lookup(pointer string) (raw []byte) {
	if c.initializing() {
		return nil
	}
	if rest, ok := below(pointer, configPointer); ok {
		raw = c.lookupIn(c.config(), rest)
		if c.Trace != nil {
			c.Trace.record(&c.Trace.Config, pointer, raw)
		}
		return raw
	}
	if rest, ok := below(pointer, abi.ResultPointer); ok {
		if c.capabilityResult == nil {
			return nil
		}
		return c.lookupIn(c.capabilityResult, rest)
	}
	c.spendOnLookup(c.Document.Payload())
	raw, _ = c.Document.Lookup(pointer)
	if c.Trace != nil {
		c.Trace.record(&c.Trace.Reads, pointer, raw)
	}
	return raw
}

func below(pointer, parent string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(pointer, parent)
	return rest, ok && (rest == "" || rest[0] == '/')
}

func (c *call) lookupIn(p *document.Payload, pointer string) []byte {
	c.spendOnLookup(p)
	raw, _ := p.Lookup(pointer)
	return raw
}

// spendOnLookup allows for a hostile text, in which a lookup can read far.
func (c *call) spendOnLookup(p *document.Payload) { c.spend(len(p.Bytes()) / 64) }

func (c *call) config() *document.Payload {
	if c.Config == nil {
		return emptyConfig
	}
	return c.Config
}

// copyDocument copies from offset on in the whole document, config included,
// and returns the document's length.
func (c *call) copyDocument(buffer []byte, offset int) (length int) {
	delivery, _ := c.Document.Lookup("")
	config, _ := c.config().Lookup("")
	for _, part := range [...][]byte{delivery[:len(delivery)-1], []byte(`,"config":`), config, []byte("}")} {
		skipped := min(max(offset-length, 0), len(part))
		buffer = buffer[c.copyOut(buffer, part[skipped:]):]
		length += len(part)
	}
	return length
}

func (c *call) copyOut(buffer, value []byte) int {
	n := min(len(buffer), len(value))
	c.inChunks(n, func(start, end int) { copy(buffer[start:end], value[start:end]) })
	return n
}

func (c *call) set(stack []uint64, put func(pointer string, value []byte) error) {
	if c.initializing() {
		c.fail(KindCall, "there is no answer to set during initialisation")
	}
	pointer, value := c.pointer(stack[0], stack[1]), c.bytes(stack[2], stack[3])
	// Setting a member may have to take apart all that was set before.
	c.spend(len(value) + c.answer.size)
	if err := put(pointer, value); err != nil {
		c.fail(KindAnswer, "cannot set %.200q: %v", pointer, err)
	}
}
