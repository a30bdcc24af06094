package console

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFormats(t *testing.T) {
	deep := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	for _, c := range [][2]string{
		{"9,999", compact(9999)}, {"12.3k", compact(12_345)}, {"2B", compact(2e9)},
		{"<$0.01", dollars(0.001)}, {"$1,234.50", dollars(1234.5)},
		{"just now", ago(time.Second)}, {"47h ago", ago(47 * time.Hour)}, {"in 90d", ago(time.Second - 90*24*time.Hour)},
		{"1.5 ms", duration(1500 * time.Microsecond)}, {"2m 05s", duration(125 * time.Second)},
		{"a b", brief(3, " a\n b")}, {"a…", brief(2, "aé")}, {"a…", brief(2, "a"+strings.Repeat(" ", 100)+"b")},
		{"No rule", sentence("no rule")}, {"workspacePath is missing", sentence("workspacePath is missing")},
		{"{\n  \"n\": 9007199254740993\n}", indent(`{"n":9007199254740993}`)}, {"{oops", indent("{oops")}, {deep, indent(deep)},
		{`\u001b[2J \u202e \u007f \udb40\udc41` + " 👩\u200d💻\n", reveal("\x1b[2J \u202e \x7f \U000e0041 👩\u200d💻\n")},
	} {
		assert.Equal(t, c[0], c[1])
	}
}
