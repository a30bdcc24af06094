package console

import (
	"fmt"
	"strings"

	"github.com/hookcell/hookcell/host/api"
)

// maxDiffLines is as much as a page shows. The download has the rest.
const maxDiffLines = 4000

type diff struct {
	Files []*diffedFile
	Cut   bool
}

type diffedFile struct {
	Name           string
	Added, Removed int
	Lines          []diffLine
}

// diffLine has the kind added, removed, same or note. A line number is zero on
// the side that lacks the line.
type diffLine struct {
	Kind, Text string
	Old, New   int
}

// parseDiff splits git's unified diff into files and numbers their lines.
func parseDiff(source api.SessionDiff) diff {
	d := diff{Cut: source.Truncated}
	file, inHunk := new(diffedFile), false
	var oldLine, newLine, lines int
	for line := range strings.Lines(source.Diff) {
		if lines++; lines > maxDiffLines {
			d.Cut = true
			break
		}
		line = strings.TrimRight(line, "\r\n")
		shown := diffLine{Kind: "note", Text: line}
		switch paths, startsFile := strings.CutPrefix(line, "diff --git "); {
		case startsFile:
			file, inHunk = &diffedFile{Name: diffedName(paths)}, false
			d.Files = append(d.Files, file)
			continue
		case strings.HasPrefix(line, "@@ "):
			inHunk = true
			_, added, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(line, "@@ -%d", &oldLine) // A header that git did not write only misnumbers.
			_, _ = fmt.Sscanf(added, "%d", &newLine)
		case !inHunk && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case !inHunk || strings.HasPrefix(line, `\`):
		case strings.HasPrefix(line, "+"):
			shown.Kind, shown.New = "added", newLine
			newLine, file.Added = newLine+1, file.Added+1
		case strings.HasPrefix(line, "-"):
			shown.Kind, shown.Old = "removed", oldLine
			oldLine, file.Removed = oldLine+1, file.Removed+1
		default:
			shown.Kind, shown.Old, shown.New = "same", oldLine, newLine
			oldLine, newLine = oldLine+1, newLine+1
		}
		file.Lines = append(file.Lines, shown)
	}
	return d
}

// diffedName reads "a/NAME b/NAME". Anything else, such as a rename, stays whole.
func diffedName(paths string) string {
	if name := paths[min(2, len(paths)/2) : len(paths)/2]; paths == "a/"+name+" b/"+name {
		return name
	}
	return paths
}
