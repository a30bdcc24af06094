package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// execute runs an exec preset: the prompt on stdin, the result on stdout.
func execute(ctx context.Context, l *launch) (Result, error) {
	if l.Resume != "" {
		return Result{}, errors.New("an exec preset cannot continue a session")
	}
	var reply boundedBuffer
	messages := l.log.lines("stdout", maxResultBytes, func(lines string) {
		l.log.record(Event{Type: EventMessage, Text: lines})
	})
	l.command.Stdin = strings.NewReader(l.Prompt)
	l.command.Stdout = io.MultiWriter(&reply, messages)
	err := l.command.Run(ctx)
	messages.flush()
	if err != nil {
		err = fmt.Errorf("the agent failed: %w", err)
	}
	return Result{Text: reply.text.String()}, err
}

// boundedBuffer drops what is written once it holds more than a result may.
type boundedBuffer struct{ text strings.Builder }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.text.Len() <= maxResultBytes {
		b.text.Write(p)
	}
	return len(p), nil
}
