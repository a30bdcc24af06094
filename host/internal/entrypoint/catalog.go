package entrypoint

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
	"github.com/hookcell/hookcell/host/internal/store"
)

const selectEntrypoints = `SELECT name, rule_id, description, input_schema, published_at FROM entrypoints`

func scanEntrypoint(row store.Row) (e api.Entrypoint, err error) {
	var published int64
	err = row.Scan(&e.Key, &e.Rule, &e.Description, (*[]byte)(&e.InputSchema), &published)
	e.PublishedAt = time.UnixMilli(published).UTC()
	return e, err
}

func (s *Service) publish(ctx context.Context, in api.EntrypointPublishInput) (api.Entrypoint, error) {
	rule := cmp.Or(in.Rule, in.Key)
	if err := s.checkRule(ctx, rule); err != nil {
		return api.Entrypoint{}, err
	}
	if _, err := compileSchema(in.InputSchema); err != nil {
		return api.Entrypoint{}, api.ErrInvalid.With("inputSchema: %v", err)
	}
	err := s.whileOpen(func() error {
		_, err := s.DB.Exec(ctx, `INSERT INTO entrypoints (name, rule_id, description, input_schema, published_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (name) DO UPDATE SET rule_id = $2, description = $3, input_schema = $4, published_at = $5`,
			in.Key, rule, in.Description, []byte(in.InputSchema), time.Now().UnixMilli())
		return err
	})
	if err != nil {
		return api.Entrypoint{}, err
	}
	published, err := s.find(ctx, in.Key)
	return s.withURL(published), err
}

// checkRule refuses early what every call would: a rule that trusts a
// provider's payloads is never given a caller's.
func (s *Service) checkRule(ctx context.Context, id string) error {
	if s.Runtime.CompiledIn(id) {
		return nil
	}
	rule, err := s.Rules.Get(ctx, api.RuleRef{ID: id})
	if err == nil && rule.Kind != api.KindEntrypoint {
		return api.ErrConflict.With("rule %q is not of the kind %s", id, api.KindEntrypoint).
			Suggest("Publish a rule that was written for callers, and added with --kind %s.", api.KindEntrypoint)
	}
	return err
}

func (s *Service) remove(ctx context.Context, in api.EntrypointRef) (api.None, error) {
	removed, err := s.DB.Exec(ctx, `DELETE FROM entrypoints WHERE name = $1`, in.Key)
	if err == nil && removed == 0 {
		return api.None{}, notPublished(in.Key)
	}
	s.DB.Notify(topic)
	return api.None{}, err
}

func notPublished(key string) error {
	return api.ErrNotFound.With("no entrypoint %q is published", key)
}

func (s *Service) find(ctx context.Context, key string) (api.Entrypoint, error) {
	found, err := store.One(ctx, s.DB.Read(), scanEntrypoint, selectEntrypoints+` WHERE name = $1`, key)
	if errors.Is(err, sql.ErrNoRows) {
		return found, notPublished(key)
	}
	return found, err
}

func (s *Service) withURL(e api.Entrypoint) api.Entrypoint {
	if base := s.URL(); base != "" {
		e.URL = base + "/entrypoints/" + e.Key + "/invoke"
	}
	return e
}

func (s *Service) list(ctx context.Context, in api.PageInput) (api.Page[api.Entrypoint], error) {
	rows, err := store.All(ctx, s.DB.Read(), scanEntrypoint, selectEntrypoints+` WHERE name > $1 ORDER BY name LIMIT $2`, in.Cursor, in.Size()+1)
	for i, row := range rows {
		rows[i] = s.withURL(row)
	}
	return api.NewPage(in, rows, func(last api.Entrypoint) string { return last.Key }), err
}

// published returns every offer, in the order of their keys.
func (s *Service) published(ctx context.Context) ([]api.Offer, time.Time, error) {
	rows, err := store.All(ctx, s.DB.Read(), scanEntrypoint, selectEntrypoints)
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("list entrypoints: %w", err)
	}
	var latest time.Time
	offers := make([]api.Offer, len(rows))
	for i, row := range rows {
		if offers[i] = row.Offer; row.PublishedAt.After(latest) {
			latest = row.PublishedAt
		}
	}
	slices.SortFunc(offers, func(a, b api.Offer) int { return cmp.Compare(a.Key, b.Key) })
	return offers, latest, nil
}

func (s *Service) offers(ctx context.Context, in api.PageInput) (api.Page[api.Offer], error) {
	offers, _, err := s.published(ctx)
	offers = slices.DeleteFunc(offers, func(offer api.Offer) bool {
		return offer.Key <= in.Cursor || !operation.Caller(ctx).Can(api.InvokeScope(offer.Key))
	})
	return api.NewPage(in, offers, func(last api.Offer) string { return last.Key }), err
}
