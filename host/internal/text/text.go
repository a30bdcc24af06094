// Package text makes hostile strings safe to show and store, and reads the
// files that people write by hand.
package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapes matches a terminal sequence whole, so that its parameters do not
// stay behind as litter: a control string, a control sequence, or a plain escape.
var escapes = regexp.MustCompile(
	`(?:\x1b[\]PX^_]|[\x{90}\x{98}\x{9d}-\x{9f}])[^\x07\x1b\x{9c}]*(?:\x07|\x1b\\|\x{9c})?` +
		`|(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
		`|\x1b[ -/]*[0-~]`)

// Printable drops terminal escapes and control, bidirectional and zero-width
// characters, and replaces invalid UTF-8. Newlines and tabs stay.
func Printable(s string) string {
	return withoutInvisible(s, func(r rune) bool { return r == '\n' || r == '\t' })
}

// Line is [Printable] on one line of at most maxBytes, with whitespace collapsed.
func Line(s string, maxBytes int) string {
	words := strings.Fields(withoutInvisible(s, unicode.IsSpace))
	return strings.TrimSpace(Cut(strings.Join(words, " "), maxBytes))
}

// Cut shortens s to at most maxBytes without splitting a character.
func Cut(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	for maxBytes > 0 && !utf8.RuneStart(s[maxBytes]) {
		maxBytes--
	}
	return s[:maxBytes]
}

// Storable replaces what a PostgreSQL text column refuses, NUL and invalid
// UTF-8, with U+FFFD and keeps all else.
func Storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

func withoutInvisible(s string, keep func(rune) bool) string {
	if strings.ContainsFunc(s, startsEscape) {
		s = escapes.ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		if (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) && !keep(r) {
			return -1
		}
		return r
	}, s)
}

func startsEscape(r rune) bool { return r == 0x1b || 0x90 <= r && r <= 0x9f }
