package console

import (
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

// formats are the functions by which templates spell values.
var formats = template.FuncMap{
	"ago":      func(t time.Time) string { return ago(time.Since(t)) },
	"brief":    brief,
	"bytes":    func(n int) string { return humanize.IBytes(uint64(n)) },
	"compact":  func(n any) string { return compact(reflect.ValueOf(n).Int()) },
	"count":    func(n any) string { return humanize.Comma(reflect.ValueOf(n).Int()) },
	"dollars":  dollars,
	"duration": func(d any) string { return duration(time.Duration(reflect.ValueOf(d).Int())) },
	"indent":   indent,
	"instant":  func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
	"join":     strings.Join,
	"label":    label,
	"markdown": renderMarkdown,
	"took":     took,
	"news":     isNews,
	"strain":   strain,
	"now":      time.Now,
	"plural":   plural,
	"sentence": sentence,
	"tone":     func(status any) string { return tones[fmt.Sprint(status)] },
	"version":  api.Version,
	"words":    strings.Fields,
	"web":      isWebAddress,
}

// tones gives the statuses of everything their colour. The rest are grey.
var tones = map[string]string{
	"succeeded": "good", "session": "good", "enabled": "good", "active": "good", "posted": "good", "ok": "good", "gained": "good", "mended": "good",
	"running": "busy", "pending": "busy", "shadow": "busy", "changed": "busy",
	"held": "warn", "refused": "warn", "interrupted": "warn", "warn": "warn", "lost": "warn",
	"failed": "bad", "error": "bad", "broken": "bad", "forbidden": "bad", "internal": "bad",
}

// label turns a name such as "no-match" into "No match".
func label(name any) string { return capital(strings.ReplaceAll(fmt.Sprint(name), "-", " ")) }

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// sentence dresses a message that was written to follow a colon. One that opens
// with a field's name, such as workspacePath, keeps its spelling.
func sentence(message string) string {
	if word, _, _ := strings.Cut(message, " "); strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) }) {
		return message
	}
	return capital(message)
}

// brief is the start of a text, on one line.
func brief(maxBytes int, s string) string {
	start := text.Cut(s, 4*maxBytes)
	line := strings.Join(strings.Fields(start), " ")
	if len(line) > maxBytes || len(start) < len(s) {
		return text.Cut(line, maxBytes) + "…"
	}
	return line
}

func plural(n any, one, many string) string {
	if count := reflect.ValueOf(n).Int(); count != 1 {
		return humanize.Comma(count) + " " + many
	}
	return "1 " + one
}

func compact(n int64) string {
	if n < 10_000 {
		return humanize.Comma(n)
	}
	value, prefix := humanize.ComputeSI(float64(n))
	return humanize.FtoaWithDigits(value, 1) + strings.Replace(prefix, "G", "B", 1)
}

func dollars(amount float64) string {
	if 0 < amount && amount < 0.005 {
		return "<$0.01"
	}
	return "$" + humanize.FormatFloat("#,###.##", amount)
}

func ago(age time.Duration) string {
	length := age.Abs()
	var amount string
	switch {
	case length < time.Minute && age > -time.Second:
		return "just now"
	case length < time.Minute:
		amount = fmt.Sprintf("%ds", length/time.Second)
	case length < time.Hour:
		amount = fmt.Sprintf("%dm", length/time.Minute)
	case length < 48*time.Hour:
		amount = fmt.Sprintf("%dh", length/time.Hour)
	default:
		amount = fmt.Sprintf("%dd", length.Round(24*time.Hour)/(24*time.Hour))
	}
	if age < 0 {
		return "in " + amount
	}
	return amount + " ago"
}

// duration keeps two or three digits.
func duration(d time.Duration) string {
	scaled := func(unit time.Duration, name string) string {
		value, decimals := float64(d)/float64(unit), 0
		if value < 10 {
			decimals = 1
		}
		return strings.TrimSuffix(strconv.FormatFloat(value, 'f', decimals, 64), ".0") + name
	}
	switch {
	case d < time.Millisecond:
		return scaled(time.Microsecond, " µs")
	case d < time.Second:
		return scaled(time.Millisecond, " ms")
	case d < time.Minute:
		return scaled(time.Second, " s")
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// maxIndentedBytes and maxIndentedBrackets bound what indenting can add, which
// for deep nesting grows with the square of the text.
const (
	maxIndentedBytes    = 64 << 10
	maxIndentedBrackets = 200
)

// indent lays JSON out without changing a number or a string. Other text stays as it is.
func indent(value any) string {
	raw, isRaw := value.(json.RawMessage)
	if !isRaw {
		raw = json.RawMessage(fmt.Sprint(value))
	}
	plain := string(raw)
	laidOut := jsontext.Value(plain)
	if len(plain) > maxIndentedBytes || strings.Count(plain, "[")+strings.Count(plain, "{") > maxIndentedBrackets ||
		laidOut.Indent(api.JSONOptions, jsontext.WithIndent("  ")) != nil {
		return plain
	}
	return string(laidOut)
}

// isWebAddress reports whether a link from outside may be followed. A relative
// one may not: it would point into the console.
func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http")
}
