package console

import (
	"cmp"
	"slices"
	"time"
)

// period is how far the overview looks back.
type period struct {
	Name  string
	Hours int
	// hoursPerBar divides Hours.
	hoursPerBar int
}

var periods = []period{{"24h", 24, 1}, {"7d", 7 * 24, 6}, {"30d", 30 * 24, 24}}

// chart is a bar chart whose bars are one unit apart and up to 100 high.
type chart struct {
	Title, Tone, Link string
	Total             int64
	Peak              int64
	Bars              []bar
}

type bar struct {
	Start  time.Time
	Value  int64
	Height float64
}

// leastHeight keeps one failure in sight beside a thousand.
const leastHeight = 4

// newChart sums hours, oldest first, into bars.
func newChart[H any](title, tone, link string, p period, hours []H, measure func(H) (time.Time, int64)) chart {
	c := chart{Title: title, Tone: tone, Link: link}
	for group := range slices.Chunk(hours, p.hoursPerBar) {
		var b bar
		for _, hour := range group {
			start, value := measure(hour)
			b.Start, b.Value = cmp.Or(b.Start, start), b.Value+value
		}
		c.Bars, c.Total, c.Peak = append(c.Bars, b), c.Total+b.Value, max(c.Peak, b.Value)
	}
	for i, b := range c.Bars {
		if b.Value > 0 {
			c.Bars[i].Height = max(leastHeight, 100*float64(b.Value)/float64(c.Peak))
		}
	}
	return c
}
