// Package markdown makes an agent's text safe to post: it notifies nobody,
// commands nothing and fits.
package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	source "github.com/yuin/goldmark/text"

	"github.com/hookcell/hookcell/host/internal/text"
)

// gap is invisible, but splits a mention or a command for whatever looks for one.
const gap = "\u200b"

// The notice leads, because cut text may end inside a code block or an HTML
// comment that would swallow it.
const cutNotice = "_This text is cut short. The session holds all of it._\n\n"

var (
	// atSign has every spelling that is rendered as "@".
	atSign = regexp.MustCompile(`(?i)@|&commat;|&#0*64;?|&#x0*40;?`)
	// command is a GitLab quick action or an order to a bot, such as "/merge".
	// Their parsers do not agree with Markdown's on what is code.
	command = regexp.MustCompile(`(?m)^([ \t]*/)([A-Za-z][\w-]*(?:[ \t]|$))`)
	// slackMention is a user, a group or the whole channel, in code too.
	slackMention = regexp.MustCompile(`(?i)<(@|!(?:here|channel|everyone|group|subteam))`)
	// tickInLink is a backtick that some renderers take into a bare link, which
	// shifts where every later code span starts and ends.
	tickInLink = regexp.MustCompile("(?i)(://|www\\.)[^ \t\n]*`")

	parser = goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
)

// Safe returns Markdown of at most maxBytes. Code keeps its at signs, so that it
// can be copied. Nothing may be added afterwards: that could change what is code.
func Safe(markdown string, maxBytes int) string {
	markdown = text.Printable(markdown)
	if len(markdown) <= maxBytes {
		if safe := defuse(markdown); len(safe) <= maxBytes {
			return safe
		}
	}
	for budget := maxBytes - len(cutNotice); budget > 0; budget = budget * 7 / 8 {
		if safe := defuse(cutNotice + text.Cut(markdown, budget)); len(safe) <= maxBytes {
			return safe
		}
	}
	return ""
}

// Title is [Safe] for a line that is not rendered as Markdown.
func Title(title string) string { return strings.ReplaceAll(title, "@", "@"+gap) }

func defuse(markdown string) string {
	markdown = command.ReplaceAllString(markdown, "${1}"+gap+"${2}")
	code := codeBytes([]byte(markdown))
	var out strings.Builder
	done := 0
	for _, at := range atSign.FindAllStringIndex(markdown, -1) {
		start, end := at[0], at[1]
		inAddress := start > 0 && isAlphanumeric(markdown[start-1])
		if !code[start] && !inAddress {
			out.WriteString(markdown[done:end] + gap)
			done = end
		}
	}
	return slackMention.ReplaceAllString(out.String()+markdown[done:], "<"+gap+"${1}")
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// codeBytes marks what lies in code blocks and code spans.
func codeBytes(markdown []byte) []bool {
	code := make([]bool, len(markdown))
	spansCertain := !tickInLink.Match(markdown)
	mark := func(s source.Segment) {
		for i := s.Start; i < s.Stop; i++ {
			code[i] = true
		}
	}
	_ = ast.Walk(parser.Parse(source.NewReader(markdown)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			for i := range node.Lines().Len() {
				mark(node.Lines().At(i))
			}
		case *ast.Text:
			if spansCertain && node.Parent().Kind() == ast.KindCodeSpan {
				mark(node.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return code
}
