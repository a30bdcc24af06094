package session

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

// gate is what an operator has to say, or has said, about the next start.
type gate string

const (
	gateOpen     gate = ""
	gateApproval gate = "approval"
	// gateWaived lets the next start exceed the budgets.
	gateWaived gate = "waived"
)

// record is a row of the sessions table. A zero time is stored as NULL.
type record struct {
	api.Session
	seq     int64
	arrival arrival
	lane    []byte
	perHour int
	gate    gate
	// earliest is the end of the debounce, or when the session was last reopened.
	earliest time.Time
	dueAt    time.Time
	slotAt   time.Time
	owner    string
	// stopping asks the node that runs the agent to end it.
	stopping bool
	resume   string
	// stored is the status in the database, which [change.save] moves on from.
	stored api.SessionStatus
}

// details holds what never changes and no query looks at.
type details struct {
	Title       string           `json:"title"`
	Provenance  api.Provenance   `json:"provenance"`
	RuleVersion int              `json:"ruleVersion,omitempty"`
	PerHour     int              `json:"perHour,omitempty"`
	Model       *api.Model       `json:"model,omitempty"`
	Concurrency *abi.Concurrency `json:"concurrency,omitempty"`
	Checkout    *abi.Checkout    `json:"checkout,omitempty"`
}

const selectRecords = `SELECT seq, id, generation, receipt, received_at, first_receipt, workspace_path,
	agent_preset, permission_preset, inbox, lane, created_at, status, gate, not_before, due_at, slot_at,
	finished_at, owner, lease_until, stopping, node, run, started_at, superseded_by, input_tokens,
	output_tokens, total_tokens, cost_usd, reason, resume, reply, details, follow_up, result, prompt
	FROM sessions `

func scanRecord(row store.Row) (*record, error) {
	var r record
	var reply, encoded []byte
	err := row.Scan(&r.seq, &r.ID, &r.Generation, &r.Receipt, &r.arrival.at, &r.arrival.receipt, &r.WorkspacePath,
		&r.AgentPreset, &r.PermissionPreset, &r.Inbox, &r.lane, timeColumn{&r.CreatedAt}, &r.Status, &r.gate,
		timeColumn{&r.earliest}, timeColumn{&r.dueAt}, timeColumn{&r.slotAt}, timeColumn{&r.FinishedAt}, &r.owner,
		timeColumn{&r.LeaseExpiresAt}, &r.stopping, &r.Node, &r.Run, timeColumn{&r.StartedAt}, &r.SupersededBy,
		&r.Usage.InputTokens, &r.Usage.OutputTokens, &r.Usage.TotalTokens, &r.Usage.CostUSD,
		&r.Reason, &r.resume, &reply, &encoded, &r.FollowUp, &r.Result, &r.Prompt)
	if err != nil {
		return nil, err
	}
	var d details
	if err := errors.Join(json.Unmarshal(encoded, &d), json.Unmarshal(reply, &r.Reply)); err != nil {
		return nil, fmt.Errorf("decode session %s: %w", r.ID, err)
	}
	r.Title, r.Provenance, r.RuleVersion, r.perHour = d.Title, d.Provenance, d.RuleVersion, d.PerHour
	r.Model, r.Concurrency, r.Checkout = d.Model, d.Concurrency, d.Checkout
	r.stored = r.Status
	return &r, nil
}

// insert does not learn the row number: read the session back to change it.
func (r *record) insert(ctx context.Context, tx *store.Tx) error {
	encoded, detailsErr := json.Marshal(details{r.Title, r.Provenance, r.RuleVersion, r.perHour, r.Model, r.Concurrency, r.Checkout})
	reply, replyErr := json.Marshal(r.Reply)
	if err := errors.Join(detailsErr, replyErr); err != nil {
		return err
	}
	from := r.Provenance
	_, err := tx.ExecContext(ctx, `INSERT INTO sessions (id, delivery_digest, source, rule_id, generation, receipt,
		received_at, first_receipt, workspace_path, agent_preset, permission_preset, inbox, lane, created_at,
		status, gate, not_before, due_at, reason, reply, details, prompt, contested_path)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23)`,
		r.ID, digest(from.DeliveryID), text.Storable(from.Source), r.ruleID(), r.Generation, r.Receipt,
		r.arrival.at, r.arrival.receipt, r.WorkspacePath, r.AgentPreset, r.PermissionPreset, r.Inbox, r.lane, millis(r.CreatedAt),
		string(r.Status), string(r.gate), millis(r.earliest), millis(r.dueAt), r.Reason, string(reply), string(encoded), []byte(r.Prompt),
		r.contestedPath())
	return err
}

// update writes all that can change, except the reply, which is [SetReply]'s.
func (r *record) update(ctx context.Context, tx *store.Tx) error {
	_, err := tx.ExecContext(ctx, `UPDATE sessions SET status = $2, gate = $3, not_before = $4, due_at = $5,
		slot_at = $6, finished_at = $7, owner = $8, lease_until = $9, stopping = $10, node = $11, run = $12,
		started_at = $13, superseded_by = $14, input_tokens = $15, output_tokens = $16, total_tokens = $17,
		cost_usd = $18, reason = $19, resume = $20, follow_up = $21, result = $22 WHERE seq = $1`,
		r.seq, string(r.Status), string(r.gate), millis(r.earliest), millis(r.dueAt),
		millis(r.slotAt), millis(r.FinishedAt), r.owner, millis(r.LeaseExpiresAt), r.stopping, r.Node, r.Run,
		millis(r.StartedAt), r.SupersededBy, r.Usage.InputTokens, r.Usage.OutputTokens, r.Usage.TotalTokens,
		r.Usage.CostUSD, text.Storable(r.Reason), text.Storable(r.resume), text.Storable(r.FollowUp), text.Storable(r.Result))
	return err
}

func (r *record) ruleID() string { return text.Storable(r.Provenance.RuleID) }

func (r *record) writes() bool { return r.PermissionPreset != abi.PermissionReadOnly }

// contestedPath is the workspace if other sessions may want to write there too.
func (r *record) contestedPath() string {
	if r.writes() && r.Checkout == nil {
		return r.WorkspacePath
	}
	return ""
}

// view is the session as the API shows it.
func (r *record) view() api.Session {
	s := r.Session
	s.Resumable = r.resume != ""
	if from := later(r.earliest, r.dueAt); s.Status == api.SessionQueued && from.After(time.Now()) {
		s.NotBefore = from
	}
	return s
}

// first returns the first session that the clause selects, or nil.
func first(ctx context.Context, q store.Querier, clause string, args ...any) (*record, error) {
	r, err := store.One(ctx, q, scanRecord, selectRecords+clause, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return r, err
}

func find(ctx context.Context, q store.Querier, id string) (*record, error) {
	r, err := first(ctx, q, `WHERE id = $1`, text.Storable(id))
	if err == nil && r == nil {
		err = api.ErrNotFound.With("no session %.100q", id)
	}
	return r, err
}

// Get reads one session through a transaction or the read pool. An unknown id
// is [api.ErrNotFound].
func Get(ctx context.Context, q store.Querier, id string) (api.Session, error) {
	r, err := find(ctx, q, id)
	if err != nil {
		return api.Session{}, err
	}
	return r.view(), nil
}

// SetReply records how a session's reply stands.
func SetReply(ctx context.Context, tx *store.Tx, id string, reply api.SessionReply) error {
	encoded, err := json.Marshal(reply)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE sessions SET reply = $2 WHERE id = $1`, id, string(encoded))
	}
	tx.Notify(Topic)
	tx.Notify(topicOf(id))
	return err
}

// digest gives text of any length and content a short key.
func digest(s string) []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:20]
}

func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

// timeColumn scans Unix milliseconds, and leaves the time zero for NULL.
type timeColumn struct{ *time.Time }

func (c timeColumn) Scan(value any) error {
	var ms sql.NullInt64
	err := ms.Scan(value)
	if ms.Valid {
		*c.Time = time.UnixMilli(ms.Int64).UTC()
	}
	return err
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
