package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMarkdownLoadsNothingAndLinksOnlyToTheWeb(t *testing.T) {
	for source, want := range map[string]string{
		"**bold** `<b>`":                      "<strong>bold</strong> <code>&lt;b&gt;</code>",
		"<script>alert(1)</script>":           "&lt;script&gt;alert(1)&lt;/script&gt;",
		"a <img src=x onerror=alert(1)>":      "a &lt;img src=x onerror=alert(1)&gt;",
		"[a](javascript:alert(1))":            "[a](javascript:alert(1))",
		"[a](JaVa&#x53;cript:alert(1))":       "[a](JaVa&amp;#x53;cript:alert(1))",
		"[a]\n\n[a]: data:text/html,x":        "[a](data:text/html,x)",
		"<javascript:alert(1)>":               "javascript:alert(1)",
		"[a](/console/sign-in?code=x)":        "[a](/console/sign-in?code=x)",
		"[a](//example.com)":                  "[a](//example.com)",
		"![a](https://example.com/pixel.png)": "![a](https://example.com/pixel.png)",
		`[a](https://example.com/"x "title")`: `<a href="https://example.com/%22x" title="https://example.com/%22x" rel="noreferrer nofollow" target="_blank">a</a>`,
	} {
		assert.Equal(t, "<p>"+want+"</p>\n", string(renderMarkdown(source)), source)
	}
}

func TestCostlyMarkdownIsShownAsItIs(t *testing.T) {
	for name, source := range map[string]string{
		"long":       strings.Repeat("<b>\n", maxMarkdownBytes),
		"nested":     strings.Repeat(">", maxLineBytes+1),
		"wide table": strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n" + strings.Repeat("a\n", 1000),
		"references": "[a]: https://example.com/" + strings.Repeat("x", 8000) + "\n\n" + strings.Repeat("[a]\n", 1000),
	} {
		html := string(renderMarkdown(source))
		assert.True(t, strings.HasPrefix(html, `<pre class="plain">`), name)
		assert.NotContains(t, html, "<b>", name)
	}
}
