package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

const scanPageSize = 512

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

func (j *Journal) row(ctx context.Context, id int64) (row, error) {
	r, err := store.One(ctx, j.db.Read(), scanRow, `SELECT `+rowColumns+` FROM deliveries d WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		err = api.ErrNotFound.With("no delivery %d", id)
	}
	return r, err
}

// Resolve finds a receipt by its id or, failing that, the latest one with that
// provider's delivery id. With neither, the error is [api.ErrNotFound].
func (j *Journal) Resolve(ctx context.Context, ref string) (int64, error) {
	ids, err := j.Span(ctx, api.DeliveryFilter{})
	if err != nil {
		return 0, err
	}
	if id, err := strconv.ParseInt(ref, 10, 64); err == nil {
		if _, err := j.row(ctx, id); !errors.Is(err, api.ErrNotFound) {
			return id, err
		}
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

// First returns the id and time of the first receipt of r's delivery.
func (j *Journal) First(ctx context.Context, r *Receipt) (id, receivedAt int64, err error) {
	if err := j.reach(r.ID); err != nil {
		return 0, 0, err
	}
	ids, err := j.stored(ctx)
	if err != nil {
		return 0, 0, err
	}
	rows, err := j.find(ctx, api.DeliveryFilter{DeliveryID: r.DeliveryID, Source: r.Source}, ids, oldestFirst, 1)
	if len(rows) == 0 {
		return r.ID, r.ReceivedAt, err
	}
	return rows[0].ID, rows[0].ReceivedAt, nil
}

// Reader reads receipts with their payloads, and is quickest in id order. It is
// for one goroutine at a time. Payloads stay valid, and must not be changed.
type Reader struct {
	journal *Journal
	pack    int64
	joined  []byte
}

// Reader returns a new reader.
func (j *Journal) Reader() *Reader { return &Reader{journal: j} }

// Read returns one receipt, or [api.ErrNotFound].
func (r *Reader) Read(ctx context.Context, id int64) (*Receipt, error) {
	if err := r.journal.reach(id); err != nil {
		return nil, err
	}
	stored, err := r.journal.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.complete(ctx, stored)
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
