package outline

import (
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
)

func members(t *testing.T, value string, in api.PageInput) api.Page[api.PayloadMember] {
	page, err := list(jsontext.Value(value), "/at", in)
	require.NoError(t, err)
	return page
}

func TestMembersComeAsSent(t *testing.T) {
	assert.Equal(t, []api.PayloadMember{
		{Key: "n", Type: "null", Value: "null", Size: 4},
		{Key: "a/~", Pointer: "/at/a~1~0", Type: "array", Members: 2, Size: 7},
		{Key: "", Pointer: "/at/", Type: "object", Size: 2},
		{Key: "n", Pointer: "/at/n", Type: "number", Value: "9007199254740993", Size: 16},
	}, members(t, `{"n": null, "a\/~": [1,[2]], "": {}, "\u006e": 9007199254740993}`, api.PageInput{}).Items)
	assert.Equal(t, []api.PayloadMember{{Pointer: "/at", Type: "boolean", Value: "true", Size: 4}}, members(t, `true`, api.PageInput{}).Items)
}

func TestPages(t *testing.T) {
	first := members(t, `[5,6,7]`, api.PageInput{Limit: 2})
	require.Len(t, first.Items, 2)
	assert.Equal(t, api.Page[api.PayloadMember]{Items: []api.PayloadMember{{Key: "2", Pointer: "/at/2", Type: "number", Value: "7", Size: 1}}},
		members(t, `[5,6,7]`, api.PageInput{Limit: 2, Cursor: first.Next}))
	assert.Empty(t, members(t, `{"a":1,"b":2,"a":3}`, api.PageInput{Limit: 1}).Items[0].Pointer, "a later page hides it")
	_, err := list(jsontext.Value(`[]`), "", api.PageInput{Cursor: "-1"})
	assert.ErrorIs(t, err, api.ErrInvalid)
}

func TestLongKeysAndValuesAreCut(t *testing.T) {
	long := strings.Repeat("é", 5000)
	member := members(t, `{"`+long+`":"`+long+`"}`, api.PageInput{}).Items[0]
	assert.Equal(t, api.PayloadMember{Key: long[:maxKeyBytes], Type: "string", Value: `"` + long[:maxValueBytes-2], Size: len(long) + 2}, member)
}
