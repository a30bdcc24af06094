package session

import (
	"context"
	"strconv"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// Get returns one session.
func (s *Service) Get(ctx context.Context, in api.SessionRef) (api.Session, error) {
	return Get(ctx, s.db.Read(), in.ID)
}

// Wait returns the session once it has finished, on whichever node.
func (s *Service) Wait(ctx context.Context, id string) (api.Session, error) {
	changed, stop := s.Watch(id)
	defer stop()
	for {
		session, err := Get(ctx, s.db.Read(), id)
		if err != nil || session.Status.Finished() {
			return session, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return session, ctx.Err()
		}
	}
}

// List returns a page of sessions, newest first.
func (s *Service) List(ctx context.Context, in api.SessionsListInput) (api.Page[api.Session], error) {
	before, err := in.Before()
	if err != nil {
		return api.Page[api.Session]{}, err
	}
	records, err := matching(ctx, s.db.Read(), in.SessionFilter, in.Status, before, in.Size()+1)
	page := api.NewPage(in.PageInput, records, func(r *record) string { return strconv.FormatInt(r.seq, 10) })
	sessions := make([]api.Session, len(page.Items))
	for i, r := range page.Items {
		sessions[i] = r.view()
	}
	return api.Page[api.Session]{Items: sessions, Next: page.Next}, err
}

// matching returns the newest sessions below a row number. The status is optional.
func matching(ctx context.Context, q store.Querier, f api.SessionFilter, status api.SessionStatus, before int64, limit int) ([]*record, error) {
	var where store.Where
	if !f.Until.IsZero() {
		// A time becomes a row number first, so that the index skips to it.
		last, err := store.One(ctx, q, store.Value[int64], `SELECT COALESCE((SELECT seq FROM sessions
			WHERE created_at < $1 ORDER BY created_at DESC, seq DESC LIMIT 1), 0)`, millis(f.Until))
		if err != nil {
			return nil, err
		}
		before = min(before, last+1)
	}
	where.And(`seq < ?`, before)
	equal := where.Key
	if f.DeliveryID != "" {
		where.And(`seq IN (SELECT seq FROM sessions WHERE delivery_digest = ?)`, digest(f.DeliveryID))
		equal = func(column string, value any) { where.And(column+` = ?`, value) }
	}
	if f.Rule != "" {
		equal(`rule_id`, text.Storable(f.Rule))
	}
	if status != "" {
		equal(`status`, string(status))
	}
	if !f.Since.IsZero() {
		where.And(`seq >= (SELECT seq FROM sessions WHERE created_at >= ? ORDER BY created_at, seq LIMIT 1)`, millis(f.Since))
	}
	return store.All(ctx, q, scanRecord, selectRecords+where.String()+where.OrderBy("DESC", "seq")+` LIMIT `+strconv.Itoa(limit), where.Args...)
}
