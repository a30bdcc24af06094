package schema_test

import (
	"encoding/json"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
)

type order struct {
	api.PageInput
	Name   string          `json:"name" max:"4" pattern:"^[a-zé]+$"`
	Sizes  []string        `json:"sizes,omitempty" enum:"s,m" max:"2"`
	Rush   bool            `json:"rush,omitempty"`
	Extra  json.RawMessage `json:"extra,omitempty"`
	Label  []byte          `json:"label,omitempty"`
	By     time.Time       `json:"by,omitzero"`
	Within api.Duration    `json:"within,omitempty"`
	Weight int8            `json:"weight,omitempty"`
	To     *struct {
		City string `json:"city"`
	} `json:"to,omitempty"`
}

var orderSchema = schema.Input(reflect.TypeFor[order]())

func decode(body, query string) (o order, err error) {
	params, _ := url.ParseQuery(query)
	return o, schema.Decode(orderSchema, []byte(body), params, &o)
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct{ body, query, want string }{
		{``, ``, "name is required"},
		{`[]`, `name=a`, "the input must be an object"},
		{`{"name":"a"`, `rush=true`, "the input is not valid JSON: unexpected EOF"},
		{`{"name":"a",}`, `rush=true`, "the input is not valid JSON"},
		{`{"name":"a"} {}`, ``, "more text follows"},
		{`{"name":""}`, ``, "name must not be empty"},
		{`{"name":null}`, ``, "name must be a string"},
		{`{"name":"abcde"}`, ``, "name must have at most 4 characters"},
		{`{"name":"A"}`, ``, "name must match"},
		{`{"nick":"a"}`, ``, "nick is not a field; the fields are limit, cursor, name"},
		{`{"name":"a","sizes":["s","xl"]}`, ``, "sizes.1 must be one of s, m"},
		{`{"name":"a","sizes":["s","s","s"]}`, ``, "sizes must have at most 2 items"},
		{`{"name":"a","to":{}}`, ``, "to.city is required"},
		{`{"name":"a","to":{"city":"a\u0000"}}`, ``, "to.city must not hold a NUL"},
		{`{"name":"a","label":"%%"}`, ``, "label must be base64"},
		{`{"name":"a","by":"noon"}`, ``, "by must be a time such as"},
		{`{"name":"a","within":"-1s"}`, ``, `within: "-1s" is not a duration`},
		{`{"name":"a","weight":300}`, ``, "weight is out of range"},
		{``, `name=a&limit=501`, "limit must be at most 500"},
		{``, `name=a&limit=0`, "limit must be at least 1"},
		{``, `name=a&limit=1.5`, "limit must be an integer"},
		{``, `name=a&limit=ten`, "limit must be an integer"},
		{``, `name=a&limit=1,"rush":true`, "limit must be an integer"},
		{``, `name=a&name=b`, "name must be a string"},
		{``, `name=a&rush=yes`, "rush must be true or false"},
		{``, `name=a&colour=red`, "colour is not a field"},
	} {
		_, err := decode(c.body, c.query)
		assert.ErrorContains(t, err, c.want, "%s ?%s", c.body, c.query)
	}
}

func TestParamsJoinTheBodyAndWin(t *testing.T) {
	raw := `{"id":9007199254740993,"id":-0,"big":1e400,"half":"\ud83d"}`
	got, err := decode("\ufeff"+`{"name":"lost", "to":null, "extra":`+raw+"}\r\n", "name=éééé&sizes=s&sizes=m&limit=7&rush=true&cursor=&within=2d")
	require.NoError(t, err)
	assert.Equal(t, order{
		Limit: 7, Name: "éééé", Sizes: []string{"s", "m"}, Rush: true,
		Extra: json.RawMessage(raw), Within: api.Duration(48 * time.Hour),
	}, got)
}

// The published schema, read by a full validator, must accept what Check does.
func TestCheckAgreesWithAFullValidator(t *testing.T) {
	full, err := orderSchema.Resolve(nil)
	require.NoError(t, err)
	values := []any{"", "s", "abcde", "éééé", "A", 0, 1, 500, 501, 1.5, true, []any{}, []any{"s"}, []any{"x"}, []any{"s", "m", "s"},
		map[string]any{}, map[string]any{"city": "a"}, map[string]any{"city": 1}, map[string]any{"city": "a", "zip": "b"}}
	names := append([]string{"unknown"}, orderSchema.PropertyOrder...)
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.MapOfN(rapid.SampledFrom(names), rapid.SampledFrom(values), 0, 2).Draw(t, "input")
		if _, named := input["name"]; !named && len(input) > 0 {
			input["name"] = "ok"
		}
		encoded, err := json.Marshal(input)
		require.NoError(t, err)
		assert.Equal(t, full.Validate(input) == nil, schema.Check(orderSchema, encoded) == nil)
	})
}

func TestEveryContractHasSchemas(t *testing.T) {
	for _, op := range api.Contracts() {
		input, output := schema.Input(op.Input), schema.Output(op.Output)
		assert.Equal(t, "object", input.Type, op.Name)
		assert.Equal(t, "object", output.Type, op.Name)
		assert.NotEmpty(t, op.Summary, op.Name)
		assert.Subset(t, input.Required, op.PathParams(), op.Name)
		assert.Equal(t, op.Feed(), op.Feed() && op.Output.Implements(reflect.TypeFor[api.Event]()), "%s is a feed without event ids", op.Name)
		_, err := input.Resolve(nil)
		assert.NoError(t, err, op.Name)
	}
}
