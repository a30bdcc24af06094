package rules

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/store"
)

// keptVersions bounds how far a rule can be rolled back.
const keptVersions = 50

const (
	versionColumns = `v.version, v.kind, v.events, v.config, v.digest, v.size, v.author, v.created_at`
	selectVersions = `SELECT ` + versionColumns + ` FROM rule_versions v WHERE v.rule_id = $1`
	selectRules    = `SELECT ` + versionColumns + `, r.id, r.status, r.grants, r.limits, r.created_at
		FROM rules r JOIN rule_versions v ON v.rule_id = r.id AND v.version = r.version`
)

func scanVersionAnd(row store.Row, more ...any) (v api.RuleVersion, err error) {
	var events, config []byte
	var createdAt int64
	if err := row.Scan(append([]any{&v.Version, &v.Kind, &events, &config, &v.Digest, &v.Size, &v.Author, &createdAt}, more...)...); err != nil {
		return v, err
	}
	v.Config, v.CreatedAt = config, time.UnixMilli(createdAt).UTC()
	return v, api.Unmarshal(events, &v.Events)
}

func scanVersion(row store.Row) (api.RuleVersion, error) { return scanVersionAnd(row) }

func scanRule(row store.Row) (r api.Rule, err error) {
	var grants, limits []byte
	var addedAt int64
	if r.RuleVersion, err = scanVersionAnd(row, &r.ID, &r.Status, &grants, &limits, &addedAt); err != nil {
		return r, err
	}
	r.AddedAt = time.UnixMilli(addedAt).UTC()
	return r, errors.Join(api.Unmarshal(grants, &r.Grants), api.Unmarshal(limits, &r.Limits))
}

func getRule(ctx context.Context, q store.Querier, id string) (api.Rule, error) {
	rule, err := store.One(ctx, q, scanRule, selectRules+` WHERE r.id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		err = api.ErrNotFound.With("no rule %q", id)
	}
	return rule, err
}

func getVersion(ctx context.Context, q store.Querier, id string, number int) (api.RuleVersion, error) {
	version, err := store.One(ctx, q, scanVersion, selectVersions+` AND v.version = $2`, id, number)
	if errors.Is(err, sql.ErrNoRows) {
		err = api.ErrNotFound.With("rule %q has no version %d", id, number)
	}
	return version, err
}

// nextRevision also makes the transaction the only one changing rules.
func nextRevision(ctx context.Context, tx *store.Tx) (int64, error) {
	return store.One(ctx, tx, store.Value[int64], `UPDATE rules_head SET revision = revision + 1 RETURNING revision`)
}

func saveRule(ctx context.Context, tx *store.Tx, r api.Rule, revision int64) error {
	grants, err := api.Marshal(r.Grants)
	if err != nil {
		return err
	}
	limits, err := api.Marshal(r.Limits)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO rules (id, revision, version, status, grants, limits, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE SET revision = excluded.revision,
		version = excluded.version, status = excluded.status, grants = excluded.grants, limits = excluded.limits`,
		r.ID, revision, r.Version, r.Status, string(grants), string(limits), r.AddedAt.UnixMilli())
	return err
}

// insertVersion stores v, and its module if wasm is given and new.
func insertVersion(ctx context.Context, tx *store.Tx, id string, v api.RuleVersion, wasm []byte) error {
	stored, err := store.One(ctx, tx, store.Value[bool], `SELECT EXISTS (SELECT 1 FROM modules WHERE digest = $1)`, v.Digest)
	if err == nil && !stored {
		_, err = tx.ExecContext(ctx, `INSERT INTO modules (digest, wasm) VALUES ($1, $2)`, v.Digest, wasm)
	}
	if err != nil {
		return err
	}
	events, err := api.Marshal(v.Events)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO rule_versions (rule_id, version, digest, size, kind, events, config, author, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		id, v.Version, v.Digest, v.Size, v.Kind, string(events), string(v.Config), v.Author, v.CreatedAt.UnixMilli())
	if err != nil {
		return err
	}
	dropped, err := tx.Changed(ctx, `DELETE FROM rule_versions WHERE rule_id = $1 AND version <= $2`, id, v.Version-keptVersions)
	if err != nil || dropped == 0 {
		return err
	}
	return deleteUnusedModules(ctx, tx)
}

func deleteUnusedModules(ctx context.Context, tx *store.Tx) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM modules WHERE NOT EXISTS (SELECT 1 FROM rule_versions WHERE digest = modules.digest)`)
	return err
}

// Stored returns a rule as it is now, but with the given version in place of
// the live one, unless that is 0. An unknown one is [api.ErrNotFound].
func (s *Service) Stored(ctx context.Context, id string, version int) (api.Rule, error) {
	rule, err := getRule(ctx, s.DB.Read(), id)
	if err == nil && version != 0 {
		rule.RuleVersion, err = getVersion(ctx, s.DB.Read(), id, version)
	}
	return rule, err
}

// Load returns the module of a stored version, for the caller to close.
func (s *Service) Load(ctx context.Context, digest string) (*sandbox.Module, error) {
	if loaded := s.Engine.Share(digest); loaded != nil {
		return loaded, nil
	}
	wasm, err := store.One(ctx, s.DB.Read(), store.Value[[]byte], `SELECT wasm FROM modules WHERE digest = $1`, digest)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, api.ErrNotFound.With("no module %s", digest)
	} else if err != nil {
		return nil, err
	}
	return s.Engine.Load(ctx, wasm)
}

// Removed reports whether there is no rule with the id.
func (s *Service) Removed(ctx context.Context, id string) (bool, error) {
	return store.One(ctx, s.DB.Read(), store.Value[bool], `SELECT NOT EXISTS (SELECT 1 FROM rules WHERE id = $1)`, id)
}
