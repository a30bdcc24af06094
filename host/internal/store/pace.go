package store

import (
	"context"
	"time"

	"github.com/hookcell/hookcell/host/internal/nap"
)

// A paced transaction works for one stint, and then rests for as long.
const (
	stint = 100 * time.Microsecond
	// rowsPerStint is about what SQLite inserts in that time.
	rowsPerStint = 8
)

// pacer breaks up a transaction's work. The kernel can leave a thread that has
// just woken waiting for milliseconds behind one that never sleeps, and a small
// sync waits behind a large one.
type pacer struct {
	hurried func() bool
	resumed time.Time
}

// WritePaced is [DB.Write] for bulk work that nobody waits for. On SQLite it
// takes longer, so as to delay no other use of the processors or the disk. It
// takes no rest while another Write waits, or while hurried returns true.
func (db *DB) WritePaced(ctx context.Context, hurried func() bool, fn func(*Tx) error) error {
	if db.postgres {
		return db.Write(ctx, fn)
	}
	p := &pacer{hurried: func() bool { return db.writes.Load() > 1 || hurried() }, resumed: time.Now()}
	defer p.paceFileWrites()()
	return db.write(ctx, &Tx{db: db, pacer: p}, fn)
}

// due reports whether the stint is over. A nil pacer has none.
func (p *pacer) due() bool { return p != nil && time.Since(p.resumed) >= stint }

func (p *pacer) rest() {
	if !p.hurried() {
		nap.For(stint)
	}
	p.resumed = time.Now()
}
