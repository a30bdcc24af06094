package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcell/hookcell/host/api"
)

func TestDiffIsSplitIntoFilesAndNumbered(t *testing.T) {
	d := parseDiff(api.SessionDiff{Diff: `diff --git a/a b.sql b/a b.sql
index 1..2 100644
--- a/a b.sql
+++ b/a b.sql
@@ -7,2 +9,2 @@ SELECT
 same
--- a comment
+++ more
\ No newline at end of file
diff --git a/old b/newer
rename from old
`})
	assert.Equal(t, diff{Files: []*diffedFile{
		{Name: "a b.sql", Added: 1, Removed: 1, Lines: []diffLine{
			{"note", "@@ -7,2 +9,2 @@ SELECT", 0, 0}, {"same", " same", 7, 9}, {"removed", "--- a comment", 8, 0},
			{"added", "+++ more", 0, 10}, {"note", `\ No newline at end of file`, 0, 0},
		}},
		{Name: "a/old b/newer", Lines: []diffLine{{"note", "rename from old", 0, 0}}},
	}}, d)
}

func TestLongDiffIsCut(t *testing.T) {
	d := parseDiff(api.SessionDiff{Diff: "diff --git a/x b/x\n@@ -0,0 +1 @@\n" + strings.Repeat("+\n", 2*maxDiffLines)})
	assert.True(t, d.Cut)
	assert.Less(t, len(d.Files[0].Lines), maxDiffLines)
}
