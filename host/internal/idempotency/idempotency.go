// Package idempotency lets a caller repeat a change without making it twice.
// Keys live in the database, so they hold across restarts and nodes.
package idempotency

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
)

// The bounds of a key's length, in characters.
const (
	MinKeyLength = 20
	MaxKeyLength = 256
)

// The states of a key.
const (
	running = "running"
	stored  = "stored"
	// withheld is a success whose result held a secret.
	withheld = "withheld"
)

// Keys is the register of idempotency keys.
type Keys struct {
	db *store.DB
	// Lease is how long a key stays claimed after its holder's last sign of life.
	Lease time.Duration
	// Retention is how long a result is replayed.
	Retention time.Duration
}

// New returns the register in db.
func New(db *store.DB) *Keys {
	return &Keys{db: db, Lease: 15 * time.Minute, Retention: 24 * time.Hour}
}

// Request is one use of a key. Operations and subjects do not share keys.
type Request struct {
	Operation, Subject, Key string
	// Input is the decoded input, so that spacing and order make no difference.
	Input any
}

// Claim is the right to run a call. Its holder calls exactly one of Complete,
// Release and Abandon.
type Claim struct {
	keys      *Keys
	id, input []byte
	holder    string
	stopLease func()
}

// Claim wins the key, or returns the result of the call that did. It fails
// with one of [api.IdempotencyErrors] if there is neither.
func (k *Keys) Claim(ctx context.Context, r Request) (claim *Claim, replay []byte, err error) {
	id, input := sha256.Sum256([]byte(r.Operation+"\x00"+r.Subject+"\x00"+r.Key)), sha256.New()
	if err := json.MarshalWrite(input, r.Input, api.JSONOptions); err != nil {
		return nil, nil, err
	}
	claim = &Claim{keys: k, id: id[:], input: input.Sum(nil), holder: rand.Text()}
	var holder, state string
	var firstInput []byte
	err = k.db.Write(ctx, func(tx *store.Tx) error {
		now := time.Now()
		if _, err := tx.ExecContext(ctx, `DELETE FROM idempotency_keys WHERE id = $1 AND expires_at <= $2`, claim.id, now.UnixMilli()); err != nil {
			return err
		}
		// The idle update makes the statement return the row that won.
		return tx.QueryRowContext(ctx,
			`INSERT INTO idempotency_keys (id, input_digest, holder, state, expires_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (id) DO UPDATE SET holder = idempotency_keys.holder
			RETURNING holder, state, input_digest, result`,
			claim.id, claim.input, claim.holder, running, now.Add(k.Lease).UnixMilli(),
		).Scan(&holder, &state, &firstInput, &replay)
	})
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("claim the idempotency key: %w", err)
	case holder == claim.holder:
		claim.renewLease()
		return claim, nil, nil
	case !bytes.Equal(firstInput, claim.input):
		return nil, nil, api.ErrKeyReused
	case state == running:
		return nil, nil, api.ErrKeyInProgress
	case state == withheld:
		return nil, nil, api.ErrNotReplayable
	}
	return nil, replay, nil
}

// renewLease keeps the key for a call that outlasts one lease.
func (c *Claim) renewLease() {
	ctx, cancel := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	c.stopLease = func() { cancel(); renewing.Wait() }
	renewing.Go(func() {
		for ticks := time.Tick(c.keys.Lease / 4); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				// A failure has further ticks to make up for it.
				_, _ = c.keys.db.Exec(ctx, `UPDATE idempotency_keys SET expires_at = $3 WHERE id = $1 AND holder = $2`,
					c.id, c.holder, now.Add(c.keys.Lease).UnixMilli())
			}
		}
	})
}

// Fingerprint is the same for every claim of this key with this input.
func (c *Claim) Fingerprint() string { return fmt.Sprintf("%x%x", c.id[:8], c.input[:8]) }

// Complete keeps the result for replay, or only the fact of it if it is
// secret. If that fails, the key stays claimed until its lease ends.
func (c *Claim) Complete(ctx context.Context, result []byte, secret bool) error {
	c.stopLease()
	state := stored
	if secret {
		state, result = withheld, nil
	}
	kept, err := c.keys.db.Exec(ctx, `UPDATE idempotency_keys SET state = $3, result = $4, expires_at = $5 WHERE id = $1 AND holder = $2`,
		c.id, c.holder, state, result, time.Now().Add(c.keys.Retention).UnixMilli())
	if err == nil && kept == 0 {
		return errors.New("the key's lease had ended")
	}
	return err
}

// Release frees the key of a call that failed.
func (c *Claim) Release(ctx context.Context) error {
	c.stopLease()
	_, err := c.keys.db.Exec(ctx, `DELETE FROM idempotency_keys WHERE id = $1 AND holder = $2`, c.id, c.holder)
	return err
}

// Abandon leaves the key claimed until its lease ends, for a call that took
// effect and has no result to keep.
func (c *Claim) Abandon() { c.stopLease() }

// Prune deletes the keys whose lease or retention has ended.
func (k *Keys) Prune(ctx context.Context) error {
	if _, err := k.db.Exec(ctx, `DELETE FROM idempotency_keys WHERE expires_at <= $1`, time.Now().UnixMilli()); err != nil {
		return fmt.Errorf("prune idempotency keys: %w", err)
	}
	return nil
}
