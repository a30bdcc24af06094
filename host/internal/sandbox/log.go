package sandbox

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Log is one line of a rule's log. The message is printable, and may span lines.
type Log struct {
	Level   abi.LogLevel
	Message string
}

// log keeps the end of what a call logs and prints.
type log struct {
	lines   []Log
	size    int
	dropped int
	// partial holds the unfinished lines of stdout and stderr.
	partial [2][]byte
	// panicked is a language runtime's report of a panic, kept apart because a
	// long stack trace often follows it.
	panicked string
}

// streamLevels are the levels of stdout and stderr.
var streamLevels = [2]abi.LogLevel{abi.LogInfo, abi.LogWarn}

func (l *log) add(level abi.LogLevel, message []byte) {
	line := Log{level, string(message[:min(len(message), maxLineBytes)])}
	l.lines = append(l.lines, line)
	for l.size += len(line.Message); l.size > MaxLogBytes || len(l.lines) > MaxLogLines; l.dropped++ {
		l.size -= len(l.lines[0].Message)
		l.lines = l.lines[1:]
	}
}

// write takes output of stream 0 (stdout) or 1 (stderr).
func (l *log) write(stream int, output []byte) {
	for len(output) > 0 {
		var line []byte
		var complete bool
		line, output, complete = bytes.Cut(output, []byte("\n"))
		partial := &l.partial[stream]
		*partial = append(*partial, line[:min(len(line), maxLineBytes-len(*partial))]...)
		if complete {
			l.endLine(stream)
		}
	}
}

func (l *log) endLine(stream int) {
	line := bytes.TrimSuffix(l.partial[stream], []byte("\r"))
	if l.partial[stream] = line[:0]; len(line) == 0 {
		return
	}
	l.add(streamLevels[stream], line)
	switch message := l.lines[len(l.lines)-1].Message; {
	case l.panicked == "" && startsPanic(message):
		l.panicked = message
	case strings.HasSuffix(l.panicked, ":"): // Rust puts the message on the next line.
		l.panicked += " " + message + "."
	}
}

// startsPanic knows the words of Go, Rust, Zig and C.
func startsPanic(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") ||
		strings.HasPrefix(line, "Assertion failed: ") || strings.HasPrefix(line, "thread ") && strings.Contains(line, " panic")
}

func (l *log) finish() []Log {
	for stream := range l.partial {
		l.endLine(stream)
	}
	for i, line := range l.lines {
		l.lines[i].Message = text.Printable(line.Message)
	}
	if l.dropped > 0 {
		return slices.Insert(l.lines, 0, Log{abi.LogWarn, fmt.Sprintf("(%d earlier lines were dropped)", l.dropped)})
	}
	return l.lines
}
