package console

import (
	"bytes"
	"errors"
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// Markdown can be made to cost the square of its length, so text past these
// bounds is shown as it is.
const (
	maxMarkdownBytes = 64 << 10
	maxLineBytes     = 8 << 10
	maxTableCells    = 100_000
	maxHTMLBytes     = 1 << 20
)

// converter has no parser for HTML, which therefore stays text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.TaskList, extension.Linkify,
		),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(linkRenderer{}, 0))),
	)
})

func without(all []util.PrioritizedValue, unwanted any) (kept []util.PrioritizedValue) {
	for _, candidate := range all {
		if candidate.Value != unwanted {
			kept = append(kept, candidate)
		}
	}
	return kept
}

// renderMarkdown shows an agent's text. It loads nothing and links only to the web.
func renderMarkdown(source string) template.HTML {
	var html boundedBuffer
	if !affordable(source) || converter().Convert([]byte(source), &html) != nil {
		return template.HTML(`<pre class="plain">` + template.HTMLEscapeString(source) + `</pre>`)
	}
	return template.HTML(html.content.String())
}

func affordable(source string) bool {
	lines, longest, columns := 0, 0, 0
	for line := range strings.Lines(source) {
		lines, longest, columns = lines+1, max(longest, len(line)), max(columns, strings.Count(line, "|"))
	}
	return len(source) <= maxMarkdownBytes && longest <= maxLineBytes && lines*columns <= maxTableCells
}

type boundedBuffer struct{ content bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.content.Len()+len(p) > maxHTMLBytes {
		return 0, errors.New("the HTML is too long")
	}
	return b.content.Write(p)
}

// linkRenderer spells out every image, and every link that is not to the web.
type linkRenderer struct{}

func (linkRenderer) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindLink, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		address := string(util.URLEscape(node.(*ast.Link).Destination, true))
		if !isWebAddress(address) {
			return enclose(w, entering, "[", "]("+escape(node.(*ast.Link).Destination)+")")
		}
		return enclose(w, entering, anchor(address), "</a>")
	})
	registry.Register(ast.KindImage, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		return enclose(w, entering, "![", "]("+escape(node.(*ast.Image).Destination)+")")
	})
	registry.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		link := node.(*ast.AutoLink)
		if address := string(link.URL(source)); isWebAddress(address) {
			return enclose(w, entering, anchor(address)+escape(link.Label(source)), "</a>")
		}
		return enclose(w, entering, escape(link.Label(source)), "")
	})
}

func escape(text []byte) string { return template.HTMLEscapeString(string(text)) }

// anchor shows the address on hover, since the link's text may claim another.
func anchor(address string) string {
	address = template.HTMLEscapeString(address)
	return `<a href="` + address + `" title="` + address + `" rel="noreferrer nofollow" target="_blank">`
}

func enclose(w util.BufWriter, entering bool, before, after string) (ast.WalkStatus, error) {
	if !entering {
		before = after
	}
	_, err := w.WriteString(before)
	return ast.WalkContinue, err
}
