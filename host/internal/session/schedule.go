package session

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/jobs"
	"github.com/hookcell/hookcell/host/internal/store"
)

// batchSize bounds the sessions that one transaction works through, so that
// ingress never waits long for SQLite's one writer.
const batchSize = 200

// directoryIsFree is false for a writing session while another has a slot in
// the same directory, or in one above or below it.
const directoryIsFree = `(permission_preset = '` + abi.PermissionReadOnly + `' OR NOT EXISTS (
	SELECT 1 FROM sessions writer
	WHERE writer.slot_at IS NOT NULL AND writer.permission_preset <> '` + abi.PermissionReadOnly + `' AND (
		substr(sessions.workspace_path || '/', 1, length(rtrim(writer.workspace_path, '/')) + 1) = rtrim(writer.workspace_path, '/') || '/' OR
		substr(writer.workspace_path || '/', 1, length(rtrim(sessions.workspace_path, '/')) + 1) = rtrim(sessions.workspace_path, '/') || '/')))`

// withPaths lists the contested paths of the sessions that are or will be due,
// with one index look-up for each. $1 is whether they are inbox sessions. Queries
// go path by path, so a long wait for one directory costs no more than a short one.
const withPaths = `WITH RECURSIVE paths (path) AS (
	SELECT MIN(contested_path) FROM sessions WHERE inbox = $1 AND due_at IS NOT NULL
	UNION ALL
	SELECT (SELECT MIN(contested_path) FROM sessions WHERE inbox = $1 AND due_at IS NOT NULL AND contested_path > path)
	FROM paths WHERE path IS NOT NULL) `

// nextReady selects the session that has been due for longest and can start. Its
// parameters are whether it is an inbox session, the time, and two optional
// filters: the rule and the agent preset.
const nextReady = `WHERE seq IN (` + withPaths + `SELECT (
		SELECT seq FROM sessions WHERE inbox = $1 AND contested_path = path AND due_at <= $2
		AND $3 IN ('', rule_id) AND $4 IN ('', agent_preset) AND (node = '' OR node IN (SELECT name FROM nodes))
		AND (path <> '' OR ` + directoryIsFree + `) ORDER BY due_at, seq LIMIT 1) FROM paths
	) AND ` + directoryIsFree + ` ORDER BY due_at, seq LIMIT 1`

// schedule moves turns, and gives every free slot to a session that is ready.
func (c *change) schedule() error {
	for done := 0; ; done++ {
		if err := c.moveTurns(); err != nil {
			return err
		}
		if done == batchSize {
			c.tx.Notify(backlogTopic)
			return nil
		}
		taken, err := slotsTaken(c.ctx, c.tx)
		if err != nil || taken >= int64(c.limits().Concurrent) {
			return err
		}
		r, err := first(c.ctx, c.tx, nextReady, false, millis(c.at), "", "")
		if err != nil || r == nil {
			return err
		}
		if err := c.giveSlot(r); err != nil {
			return err
		}
	}
}

func (c *change) moveTurns() error {
	for key := range c.touched {
		if err := c.moveTurn([]byte(key)); err != nil {
			return err
		}
	}
	clear(c.touched)
	return nil
}

func slotsTaken(ctx context.Context, q store.Querier) (int64, error) {
	return store.One(ctx, q, store.Value[int64], `SELECT COUNT(*) FROM sessions WHERE slot_at IS NOT NULL AND NOT inbox`)
}

// giveSlot sends a session to a node. It is not charged until it starts there.
func (c *change) giveSlot(r *record) error {
	if held, err := c.holdIfOverBudget(r); held || err != nil {
		return err
	}
	r.dueAt, r.slotAt = time.Time{}, c.at
	if err := c.save(r); err != nil {
		return err
	}
	// River never repeats the job: if it is lost, the sweep queues the session anew.
	options := &river.InsertOpts{MaxAttempts: 1}
	if r.Node != "" {
		options.Queue = jobs.NodeQueue(r.Node)
	}
	return c.jobs.InsertTx(c.ctx, c.tx, runArgs{SessionID: r.ID}, options)
}

// start charges a session and marks it as run by owner, unless a budget holds
// it. A claim has a lease.
func (c *change) start(r *record, owner string, lease time.Duration) error {
	if held, err := c.holdIfOverBudget(r); held || err != nil {
		return err
	}
	r.become(api.SessionRunning, "")
	r.gate, r.owner, r.slotAt, r.StartedAt = gateOpen, owner, c.at, c.at
	r.Run++
	if r.Inbox {
		r.LeaseExpiresAt = c.at.Add(lease)
	}
	if err := c.chargeStart(r); err != nil {
		return err
	}
	if r.lane != nil {
		if err := c.exec(`UPDATE session_lanes SET started_at = $2 WHERE lane = $1`, r.lane, millis(c.at)); err != nil {
			return err
		}
	}
	if !r.Inbox || r.Checkout != nil {
		if err := c.moveHere(r); err != nil {
			return err
		}
	}
	return c.save(r)
}

// moveHere records that this node holds the session's files. A checkout's
// workspace is then in this node's data folder, whichever node created it.
func (c *change) moveHere(r *record) error {
	r.Node = c.node.Name()
	if path := c.checkouts.Path(r.ID); r.Checkout != nil && path != r.WorkspacePath {
		if err := c.exec(`UPDATE workspaces SET path = $2 WHERE path = $1`, r.WorkspacePath, path); err != nil {
			return err
		}
		r.WorkspacePath = path
	}
	return c.exec(`INSERT INTO session_files (node, session_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, r.Node, r.ID)
}
