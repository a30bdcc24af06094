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

// ending is the last eight bytes of a text.
type ending uint64

func (e ending) then(next byte) ending { return e<<8 | ending(next) }

func (e ending) hash() uint16 { return uint16(e * 0x9e3779b97f4a7c15 >> 48) }

// Secrets is a growing set of secret values, safe for concurrent use. The zero
// value is empty and ready. A value is never forgotten: a rotated secret may
// still be valid somewhere.
type Secrets struct {
	mu     sync.RWMutex
	values map[string]bool
	// forms has every spelling under its last bytes, so that one pass over a
	// text finds them all, however many tokens the host has minted.
	forms map[ending][]string
	// likely has the hash of each ending, and spares most look-ups.
	likely  [1 << 16]bool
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
			s.values, s.forms = map[string]bool{}, map[ending][]string{}
		}
		s.values[value] = true
		for line := range strings.Lines(value) {
			for _, form := range spellings(strings.TrimSpace(line)) {
				s.index(form)
			}
		}
	}
}

func (s *Secrets) index(form string) {
	var e ending
	for i := range len(form) {
		e = e.then(form[i])
	}
	s.forms[e], s.likely[e.hash()] = append(s.forms[e], form), true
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
	s.refresh()
	spans := s.find(text)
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

func (s *Secrets) refresh() {
	s.mu.RLock()
	sources := s.sources
	s.mu.RUnlock()
	for _, source := range sources {
		for _, value := range source() {
			s.Add(string(value))
		}
	}
}

// find returns where each secret in text starts and ends.
func (s *Secrets) find(text string) (spans [][2]int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var e ending
	for end := 1; end <= len(text); end++ {
		if e = e.then(text[end-1]); !s.likely[e.hash()] {
			continue
		}
		for _, form := range s.forms[e] {
			if strings.HasSuffix(text[:end], form) {
				spans = append(spans, [2]int{end - len(form), end})
			}
		}
	}
	return spans
}

func spellings(value string) []string {
	if len(value) < minLength {
		return nil
	}
	quoted, _ := json.Marshal(value)
	forms := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value)}
	// In base64 a value has three spellings, by how many bytes come before it.
	// The characters at either end also depend on its neighbours.
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), value...))
		forms = append(forms, encoded[(before*4+2)/3:(before+len(value))*4/3])
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}
