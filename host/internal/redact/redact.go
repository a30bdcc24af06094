// Package redact removes known secret values from text.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// minLength keeps values such as "true" or "8080" from eating ordinary text.
const minLength = 8

// Secrets is a growing set of secret values, safe for concurrent use. The zero
// value is empty and ready. A value is never forgotten: a rotated secret may
// still be valid somewhere.
type Secrets struct {
	mu      sync.RWMutex
	values  map[string]bool
	forms   []string
	sources []func() [][]byte
}

// Add records values, each line of a value, and their JSON, URL and base64
// spellings. Anything shorter than eight bytes is ignored.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if s.values[value] {
			continue
		}
		if s.values == nil {
			s.values = map[string]bool{}
		}
		s.values[value] = true
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLength {
				s.forms = append(s.forms, spellings(line)...)
			}
		}
	}
}

// Watch adds a source whose values can change, such as a secret file. It is
// asked before each use of the set, and must not log through [Secrets.Writer].
func (s *Secrets) Watch(source func() [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sources = append(s.sources, source)
}

// Redact returns text with each stretch that secrets cover replaced by [Mark].
func (s *Secrets) Redact(text string) string {
	var spans [][2]int
	for _, form := range s.current() {
		for from := 0; ; {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			from += at + len(form)
			spans = append(spans, [2]int{from - len(form), from})
		}
	}
	if spans == nil {
		return text
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			out.WriteString(text[done:span[0]])
			out.WriteString(Mark)
		}
		done = max(done, span[1])
	}
	out.WriteString(text[done:])
	return out.String()
}

// Writer redacts each write to w by itself, which suits a logger.
func (s *Secrets) Writer(w io.Writer) io.Writer { return writer{s, w} }

type writer struct {
	secrets *Secrets
	next    io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.next, w.secrets.Redact(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Secrets) current() []string {
	s.mu.RLock()
	sources := s.sources
	s.mu.RUnlock()
	for _, source := range sources {
		for _, value := range source() {
			s.Add(string(value))
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.forms
}

func spellings(value string) []string {
	quoted, _ := json.Marshal(value)
	// The last base64 characters depend on what follows the value.
	encoded := base64.RawStdEncoding.EncodeToString([]byte(value))[:len(value)*4/3]
	forms := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), encoded}
	slices.Sort(forms)
	return slices.Compact(forms)
}
