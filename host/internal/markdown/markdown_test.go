package markdown

import (
	"bytes"
	"flag"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"
)

func TestSafe(t *testing.T) {
	// A caret stands for the invisible gap.
	for input, want := range map[string]string{
		"cc @octocat, _@acme/team_":            "cc @^octocat, _@^acme/team_",
		`\@a &#64;b &#X040;c &commat;d`:        `\@^a &#64;^b &#X040;^c &commat;^d`,
		"@\u200b\u202eoctocat":                 "@^octocat",
		"mail ops@example.com":                 "mail ops@example.com",
		"`@Override`\n```java\n@Override\n```": "`@Override`\n```java\n@Override\n```",
		"`unclosed @octocat":                   "`unclosed @^octocat",
		"|a|b|\n|-|-|\n|`x| @octocat`|":        "|a|b|\n|-|-|\n|`x| @^octocat`|",
		"www.example.com/`a @octocat`":         "www.example.com/`a @^octocat`",
		"/merge\r\n~~~\n/assign me\n~~~":       "/^merge\n~~~\n/^assign me\n~~~",
		"/usr/bin/env is a path":               "/usr/bin/env is a path",
		"<!channel> `<@U123>`":                 "<^!channel> `<^@U123>`",
	} {
		assert.Equal(t, want, strings.ReplaceAll(Safe(input, 1000), gap, "^"))
	}
}

func TestCuttingCannotFreeAMentionFromItsCodeSpan(t *testing.T) {
	safe := Safe("`@octocat "+strings.Repeat("é", 200)+"`", 200)
	assert.True(t, strings.HasPrefix(safe, cutNotice+"`@"+gap+"octocat"), safe)
}

func TestWhatIsRenderedFitsAndMentionsNobody(t *testing.T) {
	pieces := []string{"@user", "&#64;user", "`", "``", "```", "\n", "\n\n", " ", "    ", "> ", "- ", "|", "|-|\n", "\\", "*", "é", "www.a.co/", "[", "](x)"}
	code, mention := regexp.MustCompile(`(?s)<code.*?</code>`), regexp.MustCompile(`\W@user`)
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM))
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		input := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 80).Draw(t, "pieces"), "")
		limit := rapid.IntRange(80, 300).Draw(t, "limit")
		safe := Safe(input, limit)
		require.True(t, len(safe) <= limit && utf8.ValidString(safe))

		var html bytes.Buffer
		require.NoError(t, renderer.Convert([]byte(safe), &html))
		require.NotRegexp(t, mention, code.ReplaceAllString(html.String(), ""))
	})
}
