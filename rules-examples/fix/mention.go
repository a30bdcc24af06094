package main

import "strings"

// asksForFix reports whether a comment's author says "<mention> fix" in their
// own words, and does not just quote or show it.
func asksForFix(comment, mention string) bool {
	words := strings.Fields(strings.ToLower(prose(comment)))
	for i := 1; i < len(words); i++ {
		next := words[i]
		if next == "please" && i+1 < len(words) {
			next = words[i+1]
		}
		if strings.EqualFold(strings.TrimRight(words[i-1], ",:"), mention) && strings.TrimRight(next, ".,:!") == "fix" {
			return true
		}
	}
	return false
}

// hidden stands where text was dropped, so that the words around it do not meet.
const hidden = " … "

// prose drops a comment's quotes, code and HTML comments. In doubt it drops more.
func prose(comment string) string {
	var out strings.Builder
	var fence string
	var quoted bool
	for line := range strings.Lines(comment) {
		trimmed := strings.TrimSpace(line)
		content := strings.TrimLeft(trimmed, "-*+0123456789.) \t") // past any list markers
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(strings.TrimLeft(line, " "), "\t")
		switch {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case trimmed == "":
			quoted = false
		case opensFence(content):
			fence, quoted = leadingRun(content), false
		case quoted || strings.HasPrefix(content, ">"):
			quoted = true // a quote runs on to the next blank line
		case !indented:
			out.WriteString(line)
			continue
		}
		out.WriteString(hidden)
	}
	return withoutSpans(out.String())
}

func opensFence(line string) bool {
	return strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`")
}

// leadingRun returns the repeats of its first byte that s starts with.
func leadingRun(s string) string { return s[:len(s)-len(strings.TrimLeft(s, s[:1]))] }

var spans = [][2]string{{"<!--", "-->"}, {"<blockquote", "</blockquote>"}, {"<pre", "</pre>"}, {"<code", "</code>"}}

// withoutSpans drops inline code and the HTML that quotes or hides. One that is
// never closed runs to the end.
func withoutSpans(text string) string {
	var out strings.Builder
	for text != "" {
		open, end := "", ""
		if text[0] == '`' {
			open, end = leadingRun(text), leadingRun(text)
		}
		for _, span := range spans {
			if strings.HasPrefix(text, span[0]) {
				open, end = span[0], span[1]
			}
		}
		if open == "" {
			out.WriteByte(text[0])
			text = text[1:]
			continue
		}
		_, text, _ = strings.Cut(text[len(open):], end)
		out.WriteString(hidden)
	}
	return out.String()
}
