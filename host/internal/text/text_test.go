package text

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLine(t *testing.T) {
	for input, want := range map[string]string{
		"plain":                        "plain",
		"\x1b[31mred\x1b[0m":           "red",
		"\u009b31mred":                 "red",
		"a\x1b]0;window\x07b":          "ab",
		"a\x1b]8;;http://x\x1b\\b":     "ab",
		"a\x1b]never ended":            "a",
		"a\u202eb\u200bc\ufeffd\x00e":  "abcde",
		"  a \r\n\t b\u2028c\u00a0d  ": "a b c d",
		"bad \xff":                     "bad \uFFFD",
		"ééééééé":                      "ééééé",
		"0123456789 cut":               "0123456789",
	} {
		require.Equal(t, want, Line(input, 11), "%q", input)
	}
}

func TestPrintableKeepsLayout(t *testing.T) {
	require.Equal(t, "a\n\tb", Printable("a\r\n\t\x1b[2Jb\x07"))
}

func TestStorable(t *testing.T) {
	require.Equal(t, "a\uFFFDb\uFFFD\x1b", Storable("a\x00b\xff\x1b"))
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte("\uFEFFa: 1"), 0o600))
	data, err := ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "a: 1", string(data))

	require.NoError(t, os.WriteFile(path, []byte("\xff\xfea\x00"), 0o600))
	_, err = ReadFile(path)
	require.ErrorContains(t, err, "not UTF-8")
}

func TestDecodeYAML(t *testing.T) {
	var v struct{ Name string }
	require.NoError(t, DecodeYAML([]byte("---\r\nname: a\r\n---\r\n"), &v))
	require.Equal(t, "a", v.Name)
	require.NoError(t, DecodeYAML(nil, &v))
	require.ErrorContains(t, DecodeYAML([]byte("nick: a"), &v), "nick")
	require.ErrorContains(t, DecodeYAML([]byte("name: a\n---\nname: b"), &v), "several YAML documents")
}
