package main

import "testing"

func TestOnlyTheAuthorsOwnWordsAsk(t *testing.T) {
	for comment, want := range map[string]bool{
		"@hookcell fix this":                          true,
		"Thanks. @HookCell, please fix `total`.":      true,
		"> it is broken\r\n\r\n@hookcell fix":         true,
		"```\npanic\n```\n@hookcell fix this":         true,
		"- @hookcell fix the first one":               true,
		"@hookcell fixed it yesterday":                false,
		"@hookcell-dev fix this":                      false,
		"me@hookcell fix this":                        false,
		`Just say "@hookcell fix this".`:              false,
		"> @hookcell fix this":                        false,
		"> they wrote\n@hookcell fix this":            false,
		"1. > @hookcell fix this":                     false,
		"Say ` @hookcell fix this`":                   false,
		"Say ``a ` @hookcell fix this``":              false,
		"@hookcell `never` fix":                       false,
		"```\n@hookcell fix this\n```":                false,
		"````\n```\n@hookcell fix this\n```\n````":    false,
		"- ~~~\n  @hookcell fix this":                 false,
		"Example:\n\n    @hookcell fix this":          false,
		"<!--\n@hookcell fix this\n-->":               false,
		"<blockquote> @hookcell fix it </blockquote>": false,
	} {
		if got := asksForFix(comment, "@hookcell"); got != want {
			t.Errorf("%q: got %v", comment, got)
		}
	}
}
