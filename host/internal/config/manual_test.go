package config

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readManual(t *testing.T) string {
	manual, err := os.ReadFile("../../../docs/configuration.md")
	require.NoError(t, err)
	return string(manual)
}

// keyRows returns the other cells of each table row that starts with a key.
func keyRows(manual string) map[string][]string {
	rows := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z][\\w.]*)` \\| (.*) \\|$").FindAllStringSubmatch(manual, -1) {
		rows[row[1]] = strings.Split(row[2], " | ")
	}
	return rows
}

func quoted(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func TestTheManualHasEachKeyWithItsDefaultAndVariable(t *testing.T) {
	rows, standard := keyRows(readManual(t)), load(t, "")
	for _, k := range keys {
		cells := rows[k.name]
		delete(rows, k.name)
		t.Run(k.name, func(t *testing.T) {
			require.NotEmpty(t, cells, "the manual lacks this key")
			if !k.fitsVariable() {
				var entry []string
				for _, field := range keysOf(k.kind.Elem(), "", nil) {
					entry = append(entry, field.name)
				}
				require.Equal(t, quoted(entry), cells[0])
				return
			}
			variable := strings.Trim(cells[2], "`")
			overrides, err := environmentOverrides([]string{variable + "=value"}, nil)
			require.NoError(t, err)
			require.Equal(t, map[string]string{k.name: "value"}, overrides)

			if cells[0] == "none" {
				require.Zero(t, k.in(&standard).Interface())
				return
			}
			t.Setenv(variable, strings.Replace(strings.Trim(cells[0], "`"), "<data>", standard.Data, 1))
			require.Equal(t, standard, load(t, ""))
		})
	}
	assert.Empty(t, rows, "the manual has keys that do not exist")
}

func TestTheManualsExampleAndReloadListHold(t *testing.T) {
	manual := readManual(t)
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(manual)[1]
	require.Equal(t, 40, load(t, example).Limits.Sessions.PerDay)
	require.Contains(t, manual, "These apply at once: "+quoted(reloadable)+".")
}
