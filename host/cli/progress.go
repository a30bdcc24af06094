package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	barWidth  = 30
	clearLine = "\r\x1b[K"
)

// progressBar draws on stderr if that is a terminal.
type progressBar struct {
	w              io.Writer
	started, drawn time.Time
}

func (a *app) progressBar() *progressBar {
	if !isTerminal(a.stderr) {
		return &progressBar{w: io.Discard}
	}
	return &progressBar{w: a.stderr, started: time.Now()}
}

// update takes a total of zero if it is unknown.
func (b *progressBar) update(done, total int64) {
	if time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	b.drawn = time.Now()
	if total <= 0 {
		fmt.Fprintf(b.w, "%s%s done", clearLine, humanize.Comma(done))
		return
	}
	done = min(max(done, 0), total)
	filled := int(barWidth * done / total)
	fmt.Fprintf(b.w, "%s%s%s %3d%%  %s of %s", clearLine, strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled),
		100*done/total, humanize.Comma(done), humanize.Comma(total))
	if done > 0 {
		left := time.Duration(float64(time.Since(b.started)) * float64(total-done) / float64(done))
		fmt.Fprintf(b.w, "  %s left", left.Round(time.Second))
	}
}

func (b *progressBar) clear() {
	if !b.drawn.IsZero() {
		fmt.Fprint(b.w, clearLine)
	}
}
