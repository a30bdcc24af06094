package store

import (
	"context"
	"time"
)

// A paced transaction works for one stint, and then rests.
const (
	stint = 200 * time.Microsecond
	// rowsPerStint is about what SQLite inserts in that time.
	rowsPerStint = 8
	// longestRest bounds how late a transaction notices that it must hurry.
	longestRest = 2 * time.Millisecond
	// loadFading lets a light transaction between two heavy ones lower the estimate only a little.
	loadFading = 0.8
)

// Pace says how [DB.WritePaced] takes its time.
type Pace struct {
	// Span is the time to spread the work over. River's writes may wait that
	// long, and then for any work that is left.
	Span time.Duration
	// Hurried ends the rests while it returns true, as does a Write that waits.
	Hurried func() bool
}

// pacer spreads a transaction's work evenly. In a burst it would keep a thread that
// has just woken waiting, put a small sync behind a large one, and use up a CPU quota.
type pacer struct {
	Pace
	began, resumed   time.Time
	expected, worked time.Duration
}

// WritePaced is [DB.Write] for bulk work that nobody waits for. On SQLite it
// takes longer, so as to delay no other use of the processors or the disk. It
// expects to be as busy as the paced transactions before it.
func (db *DB) WritePaced(ctx context.Context, pace Pace, fn func(*Tx) error) error {
	if db.postgres || pace.Span <= 0 {
		return db.Write(ctx, fn)
	}
	db.pacing.Lock()
	defer db.pacing.Unlock()
	now := time.Now()
	p := &pacer{Pace: pace, began: now, resumed: now, expected: time.Duration(db.pacedLoad * float64(pace.Span))}
	p.Hurried = func() bool { return pace.Hurried() || db.writes.Load() > 1 }
	defer p.paceFileWrites()()
	err := db.write(ctx, p, fn)
	load := float64(p.worked+time.Since(p.resumed)) / float64(pace.Span)
	db.pacedLoad = max(min(load, 1), db.pacedLoad*loadFading)
	return err
}

// AwaitLull returns once no paced transaction runs. Routine work calls it before
// a write, which would otherwise hurry one.
func (db *DB) AwaitLull() {
	db.pacing.Lock()
	defer db.pacing.Unlock()
}

// due reports whether the stint is over. A nil pacer has none.
func (p *pacer) due() bool { return p != nil && time.Since(p.resumed) >= stint }

func (p *pacer) rest() {
	length := time.Since(p.resumed)
	if p.worked += length; !p.Hurried() {
		nap(p.restAfter(length, time.Since(p.began)))
	}
	p.resumed = time.Now()
}

// restAfter gives a stint its share of the time that the remaining work leaves
// free. Even the shortest rest lets another thread run.
func (p *pacer) restAfter(length, elapsed time.Duration) time.Duration {
	remaining := max(p.expected-p.worked, p.worked/4, stint)
	free := p.Span - elapsed - remaining
	return min(max(time.Duration(float64(free)*float64(length)/float64(remaining)), time.Microsecond), longestRest)
}
