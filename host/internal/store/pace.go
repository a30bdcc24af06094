package store

import (
	"context"
	"time"
)

// A paced transaction works for one stint, and then rests for as long.
const (
	stint = 100 * time.Microsecond
	// rowsPerStint is about what SQLite inserts in that time.
	rowsPerStint = 8
	// A rest is at most maxNaps naps, each of at most longestNap.
	maxNaps    = 4
	longestNap = 3 * time.Millisecond
	// After patience, a rest is one nap, so that the work ends before it must hurry.
	patience = 150 * time.Millisecond
	// maxPacing bounds the wait of River, whose writes do not go through [DB.Write].
	maxPacing = 500 * time.Millisecond
)

// pacer breaks up a transaction's work. The kernel can leave a thread that has
// just woken waiting for milliseconds behind one that never sleeps, and a small
// sync waits behind a large one.
type pacer struct {
	hurried        func() bool
	began, resumed time.Time
}

// WritePaced is [DB.Write] for bulk work that nobody waits for. On SQLite it
// takes longer, so as to delay no other use of the processors or the disk. It
// takes no rest while another Write waits, or while hurried returns true.
func (db *DB) WritePaced(ctx context.Context, hurried func() bool, fn func(*Tx) error) error {
	if db.postgres {
		return db.Write(ctx, fn)
	}
	db.pacing.Lock()
	defer db.pacing.Unlock()
	began := time.Now()
	p := &pacer{began: began, resumed: began, hurried: func() bool { return hurried() || db.writes.Load() > 1 || time.Since(began) > maxPacing }}
	defer p.paceFileWrites()()
	return db.write(ctx, p, fn)
}

// AwaitLull returns once no paced transaction runs. Routine work calls it before
// a write, which would otherwise hurry one.
func (db *DB) AwaitLull() {
	db.pacing.Lock()
	defer db.pacing.Unlock()
}

// due reports whether the stint is over. A nil pacer has none.
func (p *pacer) due() bool { return p != nil && time.Since(p.resumed) >= stint }

// rest goes on for longer if it wakes late, which shows that the processors are wanted.
func (p *pacer) rest() {
	length := time.Since(p.resumed)
	for naps := 0; naps < maxNaps && !p.hurried(); naps++ {
		length = min(length, longestNap)
		due := time.Now().Add(length)
		nap(length)
		late := time.Since(due)
		if late < stint || time.Since(p.began) > patience {
			break
		}
		length = 4 * late
	}
	p.resumed = time.Now()
}
