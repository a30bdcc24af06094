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
	"github.com/hookcell/hookcell/host/internal/text"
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
	number, _ := strconv.ParseInt(ref, 10, 64) // 0 is no receipt's id
	id, err := store.One(ctx, j.db.Read(), store.Value[int64], `SELECT coalesce(
		(SELECT id FROM deliveries WHERE id = $1), (SELECT max(id + 0) FROM deliveries WHERE delivery_id = $2), 0)`,
		number, text.Storable(ref))
	if err == nil && id == 0 {
		err = api.ErrNotFound.With("no delivery %q", ref)
	}
	return id, err
}

// First returns the id and time of the first receipt of r's delivery.
func (j *Journal) First(ctx context.Context, r *Receipt) (id, receivedAt int64, err error) {
	// The sums keep the planner on the index of delivery ids.
	err = j.db.Read().QueryRowContext(ctx, `SELECT id, received_at FROM deliveries
		WHERE delivery_id = $1 AND source || '' = $2 ORDER BY id + 0 LIMIT 1`, r.DeliveryID, r.Source).Scan(&id, &receivedAt)
	if errors.Is(err, sql.ErrNoRows) {
		return r.ID, r.ReceivedAt, nil
	}
	return id, receivedAt, err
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
	stored, err := r.journal.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.complete(ctx, stored)
}

func (r *Reader) complete(ctx context.Context, stored row) (_ *Receipt, err error) {
	if r.pack != stored.pack {
		packed, err := store.One(ctx, r.journal.db.Read(), store.Value[[]byte], `SELECT data FROM packs WHERE id = $1`, stored.pack)
		if errors.Is(err, sql.ErrNoRows) {
			return nil, api.ErrNotFound.With("delivery %d has expired", stored.ID)
		} else if err != nil {
			return nil, err
		}
		joined, err := decompress(packed)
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
