package capability

import (
	"context"
	"database/sql"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/units"
)

const (
	maxKeyBytes   = 512
	maxValueBytes = 64 << 10
	// entryOverhead makes the quota bound the number of entries too.
	entryOverhead = 128
	never         = math.MaxInt64
)

// state is a small key-value store for each rule. It outlives the rule's
// versions, and goes when the rule is removed.
type state struct {
	db    *store.DB
	quota units.Bytes
	now   func() time.Time
}

type getRequest struct {
	Key string `json:"key"`
}

type setRequest struct {
	Key       string         `json:"key"`
	Value     jsontext.Value `json:"value"`
	TTL       string         `json:"ttl"`
	IfVersion *int64         `json:"ifVersion"`
}

type deleteRequest struct {
	Key       string `json:"key"`
	IfVersion *int64 `json:"ifVersion"`
}

// entry is null at version 0 if its key is absent.
type entry struct {
	Value   jsontext.Value `json:"value"`
	Version int64          `json:"version"`
}

// change is the result of a write, with the key's version after it.
type change struct {
	Applied bool  `json:"applied"`
	Version int64 `json:"version"`
}

// usage is a rule's row in rule_state_usage.
type usage struct{ bytes, lastVersion int64 }

func checkKey(key string) error {
	if key == "" || len(key) > maxKeyBytes {
		return fmt.Errorf("key must be a string of 1 to %d bytes", maxKeyBytes)
	}
	return nil
}

func unavailable(err error) error {
	return fmt.Errorf("rule state is %w: %w", sandbox.ErrUnavailable, err)
}

func (s *state) get(ctx context.Context, ruleID string, r getRequest) (e entry, err error) {
	if err := checkKey(r.Key); err != nil {
		return e, err
	}
	err = s.db.Read().QueryRowContext(ctx,
		`SELECT value, version FROM rule_state WHERE rule_id = $1 AND key = $2 AND expires_at > $3`,
		ruleID, []byte(r.Key), s.now().UnixMilli()).Scan((*[]byte)(&e.Value), &e.Version)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return e, unavailable(err)
	}
	return e, nil
}

func (s *state) set(ctx context.Context, ruleID string, r setRequest) (change, error) {
	if len(r.Value) == 0 || len(r.Value) > maxValueBytes {
		return change{}, fmt.Errorf("value must be JSON of at most %s", units.Bytes(maxValueBytes))
	}
	expiresAt := int64(never)
	if r.TTL != "" {
		ttl, err := time.ParseDuration(r.TTL)
		if err != nil || ttl <= 0 {
			return change{}, errors.New(`ttl must be a positive duration such as "90s" or "24h"`)
		}
		expiresAt = s.now().Add(ttl).UnixMilli()
	}
	return s.replace(ctx, ruleID, r.Key, r.IfVersion, r.Value, expiresAt)
}

func (s *state) delete(ctx context.Context, ruleID string, r deleteRequest) (change, error) {
	return s.replace(ctx, ruleID, r.Key, r.IfVersion, nil, never)
}

// replace stores a value at a key, or with nil removes the key.
func (s *state) replace(ctx context.Context, ruleID, key string, ifVersion *int64, value []byte, expiresAt int64) (result change, err error) {
	if err := checkKey(key); err != nil {
		return result, err
	}
	var refusal error
	err = s.update(ctx, ruleID, func(tx *store.Tx, u *usage) error {
		var oldBytes int64
		err := tx.QueryRowContext(ctx, `SELECT version, bytes FROM rule_state WHERE rule_id = $1 AND key = $2`,
			ruleID, []byte(key)).Scan(&result.Version, &oldBytes)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if ifVersion != nil && *ifVersion != result.Version {
			return nil
		}
		if value == nil {
			u.bytes -= oldBytes
			result = change{Applied: true}
			_, err = tx.ExecContext(ctx, `DELETE FROM rule_state WHERE rule_id = $1 AND key = $2`, ruleID, []byte(key))
			return err
		}
		bytes := int64(len(key) + len(value) + entryOverhead)
		if bytes > oldBytes && u.bytes+bytes-oldBytes > int64(s.quota) {
			refusal = fmt.Errorf("the rule's state would exceed its quota of %s: delete keys, or give them a ttl", s.quota)
			return nil
		}
		*u = usage{u.bytes + bytes - oldBytes, u.lastVersion + 1}
		result = change{Applied: true, Version: u.lastVersion}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO rule_state (rule_id, key, value, version, bytes, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (rule_id, key) DO UPDATE SET value = $3, version = $4, bytes = $5, expires_at = $6`,
			ruleID, []byte(key), value, u.lastVersion, bytes, expiresAt)
		return err
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return result, errors.New("only a rule that is stored in the host can keep state")
	case err != nil:
		return result, unavailable(err)
	}
	return result, refusal
}

// update runs edit with the rule's state locked and its expired entries gone.
// For a rule that does not exist, the error is [sql.ErrNoRows].
func (s *state) update(ctx context.Context, ruleID string, edit func(*store.Tx, *usage) error) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		var u usage
		err := tx.QueryRowContext(ctx, `
			INSERT INTO rule_state_usage (rule_id, bytes, last_version) SELECT id, 0, 0 FROM rules WHERE id = $1
			ON CONFLICT (rule_id) DO UPDATE SET bytes = rule_state_usage.bytes
			RETURNING bytes, last_version`, ruleID).Scan(&u.bytes, &u.lastVersion)
		if err != nil {
			return err
		}
		expired, err := store.All(ctx, tx, store.Value[int64],
			`DELETE FROM rule_state WHERE rule_id = $1 AND expires_at <= $2 RETURNING bytes`, ruleID, s.now().UnixMilli())
		if err != nil {
			return err
		}
		for _, bytes := range expired {
			u.bytes -= bytes
		}
		if err := edit(tx, &u); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE rule_state_usage SET bytes = $2, last_version = $3 WHERE rule_id = $1`,
			ruleID, u.bytes, u.lastVersion)
		return err
	})
}

// sweep removes the expired entries of rules that have stopped writing.
func (s *state) sweep(ctx context.Context) error {
	ruleIDs, err := store.All(ctx, s.db.Read(), store.Value[string], `
		SELECT rule_id FROM rule_state_usage u
		WHERE EXISTS (SELECT 1 FROM rule_state WHERE rule_id = u.rule_id AND expires_at <= $1)`, s.now().UnixMilli())
	for _, ruleID := range ruleIDs {
		if failed := s.update(ctx, ruleID, func(*store.Tx, *usage) error { return nil }); !errors.Is(failed, sql.ErrNoRows) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
