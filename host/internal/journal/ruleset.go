package journal

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	// rulesetRefresh is how far a ruleset's used_at may lag behind its last use.
	rulesetRefresh    = time.Hour
	maxCachedRulesets = 64
)

// Member is a rule as it was when a delivery arrived.
type Member struct {
	ID string `json:"id"`
	// Version is 0 for a rule compiled into the host.
	Version int      `json:"version"`
	Events  []string `json:"events,omitempty"`
}

// Wants reports whether the event passes the rule's filter.
func (m Member) Wants(event string) bool {
	return len(m.Events) == 0 || slices.Contains(m.Events, event)
}

// Ruleset is the rules that a delivery was offered to. It is stored once for
// all deliveries that share it, so a rule that does not match costs no row.
type Ruleset struct {
	Members []Member
	id      int64
	encoded string
}

// NewRuleset keeps members, which must not change afterwards.
func NewRuleset(members []Member) *Ruleset {
	encoded, _ := json.Marshal(members) // strings and numbers always encode
	sum := sha256.Sum256(encoded)
	return &Ruleset{Members: members, id: int64(binary.BigEndian.Uint64(sum[:])>>1 | 1), encoded: string(encoded)}
}

func (r *Ruleset) key() int64 {
	if r == nil {
		return 0
	}
	return r.id
}

// storeRuleset comes before a receipt that names r. The caller has the entrance's turn.
func (j *Journal) storeRuleset(r *Ruleset) error {
	e := &j.entrance
	if r == nil || time.Since(e.rulesetsStored[r.id]) < rulesetRefresh {
		return nil
	}
	if err := j.await(func(b *batch) { b.addRuleset(r) }); err != nil {
		return err
	}
	if e.rulesetsStored == nil || len(e.rulesetsStored) >= maxCachedRulesets {
		e.rulesetsStored = map[int64]time.Time{}
	}
	e.rulesetsStored[r.id] = time.Now()
	return nil
}

type rulesetCache struct {
	mu   sync.Mutex
	byID map[int64]*Ruleset
}

func (j *Journal) ruleset(ctx context.Context, id int64) (*Ruleset, error) {
	if id == 0 {
		return nil, nil
	}
	cache := &j.rulesets
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if r := cache.byID[id]; r != nil {
		return r, nil
	}
	encoded, err := store.One(ctx, j.db.Read(), store.Value[string], `SELECT members FROM rulesets WHERE id = $1`, id)
	r := &Ruleset{id: id, encoded: encoded}
	if err == nil {
		err = json.Unmarshal([]byte(encoded), &r.Members)
	}
	if err != nil {
		return nil, fmt.Errorf("read a delivery's rules: %w", err)
	}
	if cache.byID == nil || len(cache.byID) >= maxCachedRulesets {
		cache.byID = map[int64]*Ruleset{}
	}
	cache.byID[id] = r
	return r, nil
}
