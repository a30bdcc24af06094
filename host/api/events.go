package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// A stream's values are unnamed server-sent events. One of these follows them.
const (
	EventEnd   = "end"
	EventError = "error"
)

// A feed is resumed for long enough to outlast a restart of the server.
const (
	resumeDelay    = 500 * time.Millisecond
	resumeAttempts = 60
)

// receiver reads one stream, over as many connections as it takes.
type receiver struct {
	emit   func(json.RawMessage) error
	last   json.RawMessage
	lastID string
}

func receiveStream(ctx context.Context, op *Contract, send func(lastEventID string) (*http.Response, error), emit func(json.RawMessage) error) (json.RawMessage, error) {
	r := receiver{emit: emit}
	attemptsLeft := 0
	for {
		response, err := send(r.lastID)
		var problem *Error
		broken := !errors.As(err, &problem) || errors.Is(err, ErrUnavailable)
		if err == nil {
			attemptsLeft = resumeAttempts
			broken, err = r.read(response.Body)
			response.Body.Close()
		}
		if !broken || !op.Feed() || attemptsLeft == 0 {
			return r.last, err
		}
		attemptsLeft--
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(resumeDelay):
		}
	}
}

// read consumes one connection. It is broken if another might get further.
func (r *receiver) read(body io.Reader) (broken bool, err error) {
	lines := bufio.NewReader(body)
	var name, id string
	var data []byte
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return true, fmt.Errorf("the stream broke off: %w", err)
		}
		if line = bytes.TrimRight(line, "\r\n"); len(line) > 0 {
			switch field, value, _ := bytes.Cut(line, []byte(": ")); string(field) {
			case "event":
				name = string(value)
			case "id":
				id = string(value)
			case "data":
				data = value
			}
			continue
		}
		switch {
		case name == EventEnd:
			return false, nil
		case name == EventError:
			problem := new(Error)
			if err := Unmarshal(data, problem); err != nil {
				return false, err
			}
			return errors.Is(problem, ErrUnavailable), problem
		case data != nil:
			r.last, r.lastID = data, id
			if r.emit != nil {
				if err := r.emit(data); err != nil {
					return false, err
				}
			}
		}
		name, data = "", nil
	}
}
