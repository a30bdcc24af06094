package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRestsSpreadTheWorkOverItsSpan(t *testing.T) {
	const ms, span = time.Millisecond, 400 * time.Millisecond
	for name, c := range map[string]struct {
		work, expected, earliest, latest time.Duration
	}{
		"as expected":        {80 * ms, 80 * ms, 340 * ms, span},
		"less than expected": {40 * ms, 80 * ms, 190 * ms, 210 * ms},
		"more than expected": {120 * ms, 80 * ms, 340 * ms, span + 20*ms},
		"with no estimate":   {80 * ms, 0, 340 * ms, span + 50*ms},
		"more than fits":     {500 * ms, span, 500 * ms, 505 * ms},
		"a few rows":         {1 * ms, 0, 1 * ms, 11 * ms},
	} {
		p := &pacer{Span: span, expected: c.expected}
		var elapsed time.Duration
		for p.worked < c.work {
			p.worked, elapsed = p.worked+stint, elapsed+stint
			elapsed += p.restAfter(stint, elapsed)
		}
		assert.GreaterOrEqual(t, elapsed, c.earliest, name)
		assert.LessOrEqual(t, elapsed, c.latest, name)
	}
}
