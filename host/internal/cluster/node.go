// Package cluster keeps the table of living processes. Work is owned by a
// process's id, so "owner NOT IN (SELECT id FROM nodes)" finds what a dead one left.
package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/secret"
	"github.com/hookcell/hookcell/host/internal/store"
)

const (
	heartbeatInterval = 2 * time.Second
	silenceLimit      = 15 * time.Second
	idLength          = 12

	probeTimeout = 3 * time.Second
	// probeLifetime keeps callers of [Node.Writable] from loading the disk.
	probeLifetime = time.Second
)

// Topic is notified when a node is found dead.
const Topic = "nodes"

// NameFile, in the data folder, holds the node's name.
const NameFile = "node-name"

// Node is this process's membership.
type Node struct {
	db       *store.DB
	id, name string

	probe struct {
		sync.Mutex
		at  time.Time
		err error
	}
}

// Join registers the process. The caller holds the data folder's lock, so any
// earlier process of that folder, and on SQLite any other at all, is dead.
func Join(ctx context.Context, db *store.DB, folder string) (*Node, error) {
	nameFile := filepath.Join(folder, NameFile)
	if err := secret.Generate(nameFile); err != nil {
		return nil, err
	}
	name := secret.New("", nameFile).First()
	if name == "" {
		return nil, fmt.Errorf("%s holds no name: delete it to have a new one made", nameFile)
	}
	n := &Node{db: db, id: shorten(rand.Text()), name: shorten(name)}
	err := db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM nodes WHERE name = $1 OR $2`, n.name, !db.Postgres()); err != nil {
			return err
		}
		return n.register(ctx, tx)
	})
	if err != nil {
		return nil, fmt.Errorf("join the cluster: %w", err)
	}
	return n, nil
}

func shorten(s string) string { return strings.ToLower(s[:min(len(s), idLength)]) }

// ID is new for each process.
func (n *Node) ID() string { return n.id }

// Name stays the same for every process that uses this data folder.
func (n *Node) Name() string { return n.name }

// Run shows that the node is alive, and removes silent ones, until ctx ends.
func (n *Node) Run(ctx context.Context, log hclog.Logger) error {
	if !n.db.Postgres() {
		<-ctx.Done()
		return nil
	}
	connectedSince := time.Now()
	for tick := time.Tick(heartbeatInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		// After an outage every node looks silent: give them time to return.
		if err := n.beat(ctx, time.Since(connectedSince) > silenceLimit); err != nil && ctx.Err() == nil {
			log.Warn("heartbeat failed", "error", err)
			connectedSince = time.Now()
		}
	}
}

func (n *Node) beat(ctx context.Context, evict bool) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit/2)
	defer cancel()
	if err := n.db.Write(ctx, func(tx *store.Tx) error { return n.register(ctx, tx) }); err != nil || !evict {
		return err
	}
	evicted, err := n.db.Exec(ctx, `DELETE FROM nodes WHERE seen_at < `+n.now()+` - $1`, silenceLimit.Milliseconds())
	if evicted > 0 {
		n.db.Notify(Topic)
	}
	return err
}

func (n *Node) register(ctx context.Context, tx *store.Tx) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO nodes (id, name, seen_at) VALUES ($1, $2, `+n.now()+`)
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`, n.id, n.name)
	return err
}

// now is the database's clock, the only one that all nodes share.
func (n *Node) now() string {
	if n.db.Postgres() {
		return `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`
	}
	return `CAST(unixepoch('subsec') * 1000 AS INTEGER)`
}

// Writable tries a write, unless it just has. A database can answer reads while
// its disk is full, or after it has become a standby.
func (n *Node) Writable(ctx context.Context) error {
	n.probe.Lock()
	defer n.probe.Unlock()
	if time.Since(n.probe.at) > probeLifetime {
		// Other callers share the result, so this one's impatience must not decide it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		n.probe.err = n.beat(ctx, false)
		n.probe.at = time.Now()
	}
	return n.probe.err
}

// Leave frees this process's unfinished work for the other nodes at once.
func (n *Node) Leave(ctx context.Context) error {
	_, err := n.db.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, n.id)
	return err
}
