package yamljson_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/hookcell/hookcell/host/internal/yamljson"
)

func TestValuesKeepTheirMeaning(t *testing.T) {
	for source, want := range map[string]string{
		`{z: 9007199254740993, a: 123456789012345678901234567890}`: `{"z":9007199254740993,"a":123456789012345678901234567890}`,
		`[1.10, -0, 1e3, "1", True, ~, 2027-01-02, no]`:            `[1.10,-0,1e3,"1",true,null,"2027-01-02","no"]`,
		`{a: &base {x: 1, y: 2}, b: {<<: *base, y: 3}, 4: *base}`:  `{"a":{"x":1,"y":2},"b":{"y":3,"x":1},"4":{"x":1,"y":2}}`,
	} {
		var value yamljson.Value
		require.NoError(t, yaml.Unmarshal([]byte(source), &value))
		assert.Equal(t, want, string(value))
	}
}

func TestWhatJSONCannotHoldIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		`{mode: 0755}`: "0755 is not a JSON number",
		`[.inf]`:       ".inf is not a JSON number",
		`{a: 1, a: 2}`: "already defined",
		`&a [*a]`:      "contains itself",
	} {
		assert.ErrorContains(t, yaml.Unmarshal([]byte(source), new(yamljson.Value)), want)
	}
}

func TestWrittenValuesReadBack(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("1e.- \n\t#<a"))), rapid.SampledFrom([]string{"null", "true", "<<"}))
	rapid.Check(t, func(t *rapid.T) {
		original, err := json.Marshal([]any{rapid.MapOf(text, text).Draw(t, "object"), rapid.Int64().Draw(t, "n"), nil, true})
		require.NoError(t, err)
		written, err := yaml.Marshal(yamljson.Value(original))
		require.NoError(t, err)
		var read yamljson.Value
		require.NoError(t, yaml.Unmarshal(written, &read))
		assert.JSONEq(t, string(original), string(read))
	})
}
