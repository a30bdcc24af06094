package agent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/coder/acp-go-sdk"
)

// errGone means that the agent closed its end of the protocol.
var errGone = errors.New("the agent left without an answer")

// peer speaks JSON-RPC to an agent on one goroutine: while a call waits, it
// serves whatever the agent sends. So events keep their order, and an agent that
// outruns the log is slowed down where a queue would overflow.
type peer struct {
	in  *bufio.Scanner
	out io.Writer
	// serve handles a request or notification of the agent. A nil result
	// refuses the method; an error ends the call.
	serve  func(method string, params json.RawMessage) (any, error)
	lastID int
	read   int
}

type frame struct {
	JSONRPC string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id,omitempty"`
	Method  string            `json:"method,omitempty"`
	Params  json.RawMessage   `json:"params,omitempty"`
	Result  json.RawMessage   `json:"result,omitempty"`
	Error   *acp.RequestError `json:"error,omitempty"`
}

// refusal is an error that the agent answered with.
type refusal struct {
	method string
	*acp.RequestError
}

func (r refusal) Error() string {
	if data, _ := json.Marshal(r.Data); r.Data != nil {
		return fmt.Sprintf("the agent failed %s: %s %s", r.method, r.Message, data)
	}
	return fmt.Sprintf("the agent failed %s: %s", r.method, r.Message)
}

func brokenProtocol(format string, args ...any) error {
	return fmt.Errorf("the agent broke the protocol: "+format, args...)
}

func newPeer(in io.Reader, out io.Writer, serve func(string, json.RawMessage) (any, error)) *peer {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxFrameBytes)
	return &peer{in: lines, out: out, serve: serve}
}

func (p *peer) call(method string, params, result any) error {
	p.lastID++
	id := json.RawMessage(strconv.Itoa(p.lastID))
	p.send(frame{ID: id, Method: method, Params: encode(params)})
	for {
		message, err := p.receive()
		switch {
		case err != nil:
			return err
		case message.Method != "":
			if err := p.answer(message); err != nil {
				return err
			}
		case message.Error != nil:
			return refusal{method, message.Error}
		case !bytes.Equal(message.ID, id):
			return brokenProtocol("it answered request %s, and was asked %s", message.ID, id)
		default:
			if err := json.Unmarshal(message.Result, result); err != nil {
				return brokenProtocol("its answer to %s: %w", method, err)
			}
			return nil
		}
	}
}

// send may be called from any goroutine. It ignores a closed pipe: what the
// agent wrote before it left is the better explanation, and is read next.
func (p *peer) send(message frame) {
	message.JSONRPC = "2.0"
	_, _ = p.out.Write(append(encode(message), '\n'))
}

func (p *peer) receive() (frame, error) {
	for p.in.Scan() {
		if p.read += len(p.in.Bytes()) + 1; p.read > maxStreamBytes {
			return frame{}, flooded("protocol messages", maxStreamBytes)
		}
		line := bytes.TrimSpace(p.in.Bytes())
		if len(line) == 0 {
			continue
		}
		var message frame
		if json.Unmarshal(line, &message) != nil || message.JSONRPC != "2.0" {
			return frame{}, brokenProtocol("this line is not JSON-RPC: %s", line)
		}
		return message, nil
	}
	if errors.Is(p.in.Err(), bufio.ErrTooLong) {
		return frame{}, flooded("one protocol message", maxFrameBytes)
	}
	return frame{}, errGone
}

func (p *peer) answer(request frame) error {
	result, err := p.serve(request.Method, request.Params)
	switch {
	case err != nil:
		return err
	case request.ID == nil:
	case result == nil:
		p.send(frame{ID: request.ID, Error: acp.NewMethodNotFound(request.Method)})
	default:
		p.send(frame{ID: request.ID, Result: encode(result)})
	}
	return nil
}

// encode is for the host's own values, which always have a JSON form.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
