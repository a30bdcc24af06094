package entrypoint

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcell/hookcell/host/api"
)

func TestSchemaThatCouldStopTheHostIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		`{"$ref":"#"}`: "must name one of this schema's definitions",
		`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}]}}}`: "refers to itself",
		`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`:                           "$dynamicRef is not supported",
		`{"$ref":"https://elsewhere.example/schema"}`:                         "must name one of",
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`:               "draft-04",
		`{"pattern":"("}`: "pattern",
		`"text"`:          "not a JSON Schema",
	} {
		_, err := compileSchema([]byte(source))
		assert.ErrorContains(t, err, want, source)
	}
}

func TestInputMeetsTheSchema(t *testing.T) {
	e := api.Entrypoint{InputSchema: []byte(`{"$schema":"http://json-schema.org/draft-07/schema#",
		"properties":{"n":{"$ref":"#/definitions/count"}},"definitions":{"count":{"type":"integer"}}}`)}
	assert.NoError(t, checkInput(e, []byte(`{"n":"first","n":1}`)))
	assert.ErrorIs(t, checkInput(e, []byte(`{"n":1,"n":"last"}`)), api.ErrInvalid)
}
