package dryrun

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnObjectUnderALongKeyIsComparedWhole(t *testing.T) {
	key := strings.Repeat("k", 1000)
	with := func(value string) Fields { return Flatten([]byte(`{"` + key + `":{"a":` + value + `,"b":2}}`)) }
	assert.Equal(t, []string{"", "/" + key}, slices.Sorted(maps.Keys(with("1"))))
	assert.Empty(t, with("1").Differences(with("1")))
	assert.Equal(t, []string{"/" + key}, with("1").Differences(with("3")))
}
