package redact

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRedact(t *testing.T) {
	var secrets Secrets
	secrets.Add("short", `p@ss "word"`, "0123456789", "6789abcdef", "first line\r\nsecond line\n")
	for input, want := range map[string]string{
		"short stays":               "short stays",
		`a p@ss "word" b`:           "a [redacted] b",
		`{"key":"p@ss \"word\""}`:   `{"key":"[redacted]"}`,
		"?key=p%40ss+%22word%22":    "?key=[redacted]",
		"0123456789abcdef overlaps": "[redacted] overlaps",
		"01234567890123456789":      "[redacted][redacted]",
		"only the second line":      "only the [redacted]",
		base64.StdEncoding.EncodeToString([]byte("0123456789\n")): "[redacted]Qo=",
	} {
		require.Equal(t, want, secrets.Redact(input))
	}
}

func TestARotatedSecretIsNotForgotten(t *testing.T) {
	var secrets Secrets
	current := "the old secret"
	secrets.Watch(func() [][]byte { return [][]byte{[]byte(current)} })
	var log strings.Builder
	fmt.Fprintln(secrets.Writer(&log), "the old secret")
	current = "the new secret"
	fmt.Fprintln(secrets.Writer(&log), "the old secret, the new secret")
	require.Equal(t, "[redacted]\n[redacted], [redacted]\n", log.String())
}
