package redact

import (
	"crypto/rand"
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

func TestASecretIsFoundAnywhereInBase64(t *testing.T) {
	var secrets Secrets
	secrets.Add("the-key!")
	for _, user := range []string{"a:", "ab:", "abc:"} {
		require.Contains(t, secrets.Redact(base64.StdEncoding.EncodeToString([]byte(user+"the-key!\n"))), Mark, user)
	}
}

// A GitHub App adds a token every hour for each repository in use.
func BenchmarkRedact(b *testing.B) {
	text := strings.Repeat("func main() { fmt.Println(\"nothing secret here\") }\n", 1300)
	for _, count := range []int{5, 10_000} {
		var secrets Secrets
		for range count {
			secrets.Add("ghs_" + rand.Text())
		}
		b.Run(fmt.Sprint(count, " secrets"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				secrets.Redact(text)
			}
		})
	}
}
