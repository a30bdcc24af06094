package reply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/text"
)

// maxLineComments keeps a review readable, and within what GitHub accepts.
const maxLineComments = 50

// review posts the result as a review, unless an earlier attempt did.
func (a *attempt) review(ctx context.Context) (outcome, error) {
	author, err := a.account()
	if err != nil {
		return outcome{}, err
	}
	if author.GitHub == nil {
		return outcome{}, errors.New("the account is no longer a GitHub account")
	}
	key := a.row.key("review", a.session.Run)
	posted, err := author.GitHub.FindReview(ctx, a.row.target.Thread, key)
	if err == nil && posted.ID == "" {
		posted, err = a.postReview(ctx, author.GitHub, key)
	}
	return outcome{URL: posted.URL, Text: fmt.Sprintf("Posted [a review](%s) of %s.", posted.URL, a.row.target.SHA)}, err
}

func (a *attempt) postReview(ctx context.Context, github *account.GitHub, key string) (account.Posted, error) {
	thread, sha := a.row.target.Thread, a.row.target.SHA
	summary, findings := parseReview(a.result())
	for i, f := range findings {
		// Decoding has undone escapes that could have hidden a secret.
		findings[i].Path, findings[i].Body = a.clean(f.Path), a.clean(f.Body)
	}
	var patches map[string]string
	if len(findings) > 0 {
		var err error
		if patches, err = github.Patches(ctx, thread, sha); remote.Temporary(err) {
			return account.Posted{}, err
		}
	}
	inline, others := place(findings, patches)
	posted, err := github.PostReview(ctx, thread, sha, account.Message{Key: key, Text: summarise(summary, others)}, inline)
	if len(inline) > 0 && remote.Status(err) == http.StatusUnprocessableEntity && !remote.Temporary(err) {
		// GitHub refuses the whole review for one line that it does not see in the diff.
		return github.PostReview(ctx, thread, sha, account.Message{Key: key, Text: summarise(summary, findings)}, nil)
	}
	return posted, err
}

// findingsStart is where a block of findings may begin, fenced or not.
var findingsStart = regexp.MustCompile("(?m)^[ \t]*(```(?i:json)?\\s*)?(\\{)\\s*\"findings\"")

// parseReview takes the last block of findings out of a result. Without one
// that is well-formed, all of the result is the summary, so nothing is lost.
func parseReview(result string) (summary string, findings []account.Finding) {
	starts := findingsStart.FindAllStringSubmatchIndex(result, -1)
	if starts == nil {
		return result, nil
	}
	last := starts[len(starts)-1]
	start, fenced, brace := last[0], last[2] >= 0, last[4]
	var block struct{ Findings []account.Finding }
	decoder := json.NewDecoder(strings.NewReader(result[brace:]))
	if decoder.Decode(&block) != nil {
		return result, nil
	}
	for _, f := range block.Findings {
		if strings.TrimSpace(f.Body) == "" {
			return result, nil
		}
	}
	rest := strings.TrimSpace(result[brace+int(decoder.InputOffset()):])
	if fenced {
		rest = strings.TrimPrefix(rest, "```")
	}
	return strings.TrimSpace(strings.TrimSpace(result[:start]) + "\n\n" + strings.TrimSpace(rest)), block.Findings
}

// place picks the findings that can stand on a line of the diff.
func place(findings []account.Finding, patches map[string]string) (inline, others []account.Finding) {
	shown := map[string][]lines{}
	for path, patch := range patches {
		shown[path] = hunks(patch)
	}
	for _, f := range findings {
		f.Path = strings.TrimPrefix(f.Path, "./")
		if len(inline) < maxLineComments && covers(shown[f.Path], f.Line) {
			inline = append(inline, f)
		} else {
			others = append(others, f)
		}
	}
	return inline, others
}

// lines is a range of the new file that the diff shows.
type lines struct{ first, count int }

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@`)

func hunks(patch string) (all []lines) {
	for _, header := range hunkHeader.FindAllStringSubmatch(patch, -1) {
		hunk := lines{count: 1}
		hunk.first, _ = strconv.Atoi(header[1])
		if header[2] != "" {
			hunk.count, _ = strconv.Atoi(header[2])
		}
		all = append(all, hunk)
	}
	return all
}

func covers(hunks []lines, line int) bool {
	for _, hunk := range hunks {
		if line >= hunk.first && line < hunk.first+hunk.count {
			return true
		}
	}
	return false
}

func summarise(summary string, findings []account.Finding) string {
	var out strings.Builder
	out.WriteString(summary)
	for _, f := range findings {
		where := f.Path
		if f.Line > 0 {
			where += ":" + strconv.Itoa(f.Line)
		}
		out.WriteString("\n\n")
		if f.Path != "" {
			out.WriteString(code(where) + ": ")
		}
		out.WriteString(f.Body)
	}
	return out.String()
}

// code shows a file's name, which may be hostile, as a code span.
func code(name string) string {
	return "`" + strings.ReplaceAll(text.Line(name, 300), "`", "'") + "`"
}
