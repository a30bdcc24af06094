package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	scanPageSize = 512
	// readAhead is how many rows a [Reader] fetches at once.
	readAhead = 32
)

// row is a receipt as stored, without its payload.
type row struct {
	Receipt
	rulesetID, pack int64
	start, size     int
}

const rowColumns = `d.id, d.kind, d.source, d.delivery_id, d.event, d.received_at, d.ruleset, d.pack, d.start, d.size, d.replay_of, d.forced`

func scanRow(s store.Row) (r row, err error) {
	err = s.Scan(&r.ID, &r.Kind, &r.Source, &r.DeliveryID, &r.Event.Name, &r.ReceivedAt,
		&r.rulesetID, &r.pack, &r.start, &r.size, &r.ReplayOf, &r.Forced)
	return r, err
}

// rowsFrom returns the rows of count ids, of which the first must exist.
func (j *Journal) rowsFrom(ctx context.Context, id, count int64) ([]row, error) {
	rows, err := store.All(ctx, j.db.Read(), scanRow,
		`SELECT `+rowColumns+` FROM deliveries d WHERE id BETWEEN $1 AND $2 ORDER BY id`, id, id+count-1)
	if err == nil && (len(rows) == 0 || rows[0].ID != id) {
		return nil, api.ErrNotFound.With("no delivery %d", id)
	}
	return rows, err
}

// Resolve finds a receipt by its id or, failing that, the latest one with that
// provider's delivery id. With neither, the error is [api.ErrNotFound].
func (j *Journal) Resolve(ctx context.Context, ref string) (int64, error) {
	j.catchUp()
	if id, err := strconv.ParseInt(ref, 10, 64); err == nil {
		if _, err := j.rowsFrom(ctx, id, 1); !errors.Is(err, api.ErrNotFound) {
			return id, err
		}
	}
	ids, err := j.stored(ctx)
	if err != nil {
		return 0, err
	}
	rows, err := j.find(ctx, api.DeliveryFilter{DeliveryID: ref}, ids, newestFirst, 1)
	if err != nil {
		return 0, err
	}
	if len(rows) == 0 || ref == "" {
		return 0, api.ErrNotFound.With("no delivery %q", ref)
	}
	return rows[0].ID, nil
}

// Reader reads receipts with their payloads, and is quickest in id order. It is
// for one goroutine at a time. Payloads stay valid, and must not be changed.
type Reader struct {
	journal *Journal
	pack    int64
	joined  []byte
	ahead   []row
}

// Reader returns a new reader.
func (j *Journal) Reader() *Reader { return &Reader{journal: j} }

// Read returns one receipt, or [api.ErrNotFound].
func (r *Reader) Read(ctx context.Context, id int64) (*Receipt, error) {
	stored, err := r.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.complete(ctx, stored)
}

func (r *Reader) row(ctx context.Context, id int64) (_ row, err error) {
	// A row without a ruleset is the only kind that can change.
	if i := slices.IndexFunc(r.ahead, func(ahead row) bool { return ahead.ID == id && ahead.rulesetID != 0 }); i >= 0 {
		return r.ahead[i], nil
	}
	if err := r.journal.reach(id); err != nil {
		return row{}, err
	}
	if r.ahead, err = r.journal.rowsFrom(ctx, id, readAhead); err != nil {
		return row{}, err
	}
	return r.ahead[0], nil
}

func (r *Reader) complete(ctx context.Context, stored row) (_ *Receipt, err error) {
	if r.pack != stored.pack {
		var packed []byte
		var size int
		err := r.journal.db.Read().QueryRowContext(ctx, `SELECT data, size FROM packs WHERE id = $1`, stored.pack).Scan(&packed, &size)
		if errors.Is(err, sql.ErrNoRows) {
			return nil, api.ErrNotFound.With("delivery %d has expired", stored.ID)
		} else if err != nil {
			return nil, err
		}
		joined, err := decompress(packed, size)
		if err != nil {
			return nil, err
		}
		r.pack, r.joined = stored.pack, joined
	}
	end := stored.start + stored.size
	if end > len(r.joined) {
		return nil, fmt.Errorf("delivery %d lies outside its stored payloads", stored.ID)
	}
	stored.Event.Payload = r.joined[stored.start:end:end]
	stored.Ruleset, err = r.journal.ruleset(ctx, stored.rulesetID)
	return &stored.Receipt, err
}

// Scan yields, oldest first and in flat memory, the receipts that match the
// filter and were stored before the scan began. It ends after an error.
func (j *Journal) Scan(ctx context.Context, filter api.DeliveryFilter) iter.Seq2[*Receipt, error] {
	return func(yield func(*Receipt, error) bool) {
		reader := j.Reader()
		ids, err := j.Span(ctx, filter)
		for more := true; more && err == nil; {
			var rows []row
			rows, err = j.find(ctx, filter, ids, oldestFirst, scanPageSize)
			more = len(rows) == scanPageSize
			for _, stored := range rows {
				ids.First = stored.ID + 1
				receipt, err := reader.complete(ctx, stored)
				if !errors.Is(err, api.ErrNotFound) && (!yield(receipt, err) || err != nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}
