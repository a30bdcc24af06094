package session

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"
	"uuid"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/text"
)

const maxSummaryBytes = 120

// Request is one rule's answer to one delivery.
type Request struct {
	// Delivery's payload is read only during [Service.Create].
	Delivery abi.Delivery
	// Receipt is the delivery's journal row, or 0 with the journal off.
	Receipt int64
	// FirstReceivedAt and FirstReceipt tell when a delivery with this id first
	// came, which orders the sessions of a concurrency key.
	FirstReceivedAt int64
	FirstReceipt    int64
	// Generation is above zero for a forced replay.
	Generation  int64
	RuleID      string
	RuleVersion int
	Grants      api.Grants
	Policy      api.RulePolicy
	Answer      []byte
}

// Status is what became of a [Request].
type Status string

// The statuses of a [Result].
const (
	Created   Status = "created"
	Duplicate Status = "duplicate"
	Refused   Status = "refused"
	Skipped   Status = "skipped"
)

// Result answers a [Request].
type Result struct {
	Status Status
	// SessionID is the new session, or the one that made this a duplicate or skipped.
	SessionID string
	// Reason explains a refused or skipped request.
	Reason string
}

// Create turns answers into sessions, in order and in one transaction. An error
// is the store's or the context's, and means that none was created. Repeating
// the call is safe: a session made from the same receipt is reported as created.
func (s *Service) Create(ctx context.Context, requests []Request) ([]Result, error) {
	results := make([]Result, len(requests))
	plans := make([]*answer.Plan, len(requests))
	workspaces := map[string]bool{}
	for i, request := range requests {
		if plans[i], results[i] = s.plan(request); plans[i] != nil {
			workspaces[plans[i].Workspace] = true
		}
	}
	if len(workspaces) == 0 {
		return results, nil
	}
	delete(workspaces, "")
	for path := range workspaces {
		if err := s.ensureWorkspace(ctx, path); err != nil {
			return nil, fmt.Errorf("record the workspace: %w", err)
		}
	}
	err := s.change(ctx, func(c *change) (err error) {
		for i, plan := range plans {
			if plan == nil {
				continue
			}
			if results[i], err = c.create(requests[i], plan); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// plan checks an answer. Without a plan, the result says why.
func (s *Service) plan(request Request) (*answer.Plan, Result) {
	parsed, err := answer.Parse(request.Answer)
	if err != nil {
		return nil, Result{Status: Refused, Reason: err.Error()}
	}
	if parsed == nil {
		return nil, Result{Status: Skipped, Reason: "the rule answered null"}
	}
	plan, err := s.config.Load().Checker.Check(request.RuleID, request.Grants, parsed)
	if err != nil {
		return nil, Result{Status: Refused, Reason: err.Error()}
	}
	return plan, Result{}
}

const insertWorkspace = `INSERT INTO workspaces (path, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`

// ensureWorkspace commits by itself: others may use the record even if this
// caller's session fails.
func (s *Service) ensureWorkspace(ctx context.Context, path string) error {
	known, err := store.One(ctx, s.db.Read(), store.Value[bool], `SELECT EXISTS (SELECT 1 FROM workspaces WHERE path = $1)`, path)
	if err == nil && !known {
		_, err = s.db.Exec(ctx, insertWorkspace, path, millis(s.now()))
	}
	return err
}

func (c *change) create(request Request, plan *answer.Plan) (Result, error) {
	if result, err := c.findDuplicate(request); !errors.Is(err, sql.ErrNoRows) {
		return result, step("look for a duplicate", err)
	}
	r := c.newRecord(request, plan)
	lane, err := c.readLane(r)
	if err != nil {
		return Result{}, step("read the concurrency key", err)
	}
	if result, err := c.skip(r, lane); err != nil || result.Status == Skipped {
		return result, step("read the concurrency key", err)
	}
	if c.hooks.Admit != nil {
		result, err := c.hooks.Admit(c.ctx, c.tx, Creation{r.ID, request.Delivery, request.RuleID, plan.Request})
		if err != nil || result.Status != "" {
			return result, step("admit the session", err)
		}
	}
	if r.Checkout != nil {
		r.WorkspacePath = c.checkouts.Path(r.ID)
		if err := c.exec(insertWorkspace, r.WorkspacePath, millis(c.at)); err != nil {
			return Result{}, step("record the workspace", err)
		}
	}
	if err := c.makeWay(r, lane); err != nil {
		return Result{}, step("apply the concurrency key", err)
	}
	if err := r.insert(c.ctx, c.tx); err != nil {
		return Result{}, step("insert the session", err)
	}
	c.counts[r.Status]++
	c.hour.Created++
	c.announce(r)
	return Result{Status: Created, SessionID: r.ID}, step("apply the concurrency key", c.join(r, lane))
}

func step(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// findDuplicate returns [sql.ErrNoRows] if the request is new. An ordinary
// delivery repeats a session of any generation, a forced replay only its own.
func (c *change) findDuplicate(request Request) (Result, error) {
	last := request.Generation
	if last == 0 {
		last = math.MaxInt64
	}
	result := Result{Status: Duplicate}
	var receipt int64
	err := c.tx.QueryRowContext(c.ctx, `SELECT id, receipt FROM sessions
		WHERE delivery_digest = $1 AND source = $2 AND rule_id = $3 AND generation BETWEEN $4 AND $5
		ORDER BY generation LIMIT 1`,
		digest(request.Delivery.DeliveryID), text.Storable(request.Delivery.Source), text.Storable(request.RuleID),
		request.Generation, last).Scan(&result.SessionID, &receipt)
	if receipt != 0 && receipt == request.Receipt {
		result.Status = Created
	}
	return result, err
}

func (c *change) newRecord(request Request, plan *answer.Plan) *record {
	asked, delivery := plan.Request, request.Delivery
	r := &record{
		ID: "webhook-" + uuid.NewV7().String(), Status: api.SessionQueued,
		Title: plan.Title, Prompt: asked.Prompt, WorkspacePath: plan.Workspace,
		AgentPreset: asked.AgentPreset, PermissionPreset: asked.PermissionPreset, Inbox: plan.Inbox,
		Model: plan.Model, Concurrency: asked.Concurrency, Checkout: asked.Checkout,
		Provenance: api.Provenance{
			Kind: "webhook", Form: "notice", Provider: delivery.Kind, Source: delivery.Source,
			DeliveryID: delivery.DeliveryID, RuleID: request.RuleID,
			Summary: text.Line(delivery.Kind+" webhook handled by "+request.RuleID, maxSummaryBytes),
		},
		Receipt: request.Receipt, RuleVersion: request.RuleVersion, Generation: request.Generation, CreatedAt: c.at,
		arrival:  arrival{request.FirstReceivedAt, request.FirstReceipt},
		perHour:  request.Policy.PerHour,
		earliest: c.at,
	}
	if asked.Reply != nil {
		r.Reply = &api.SessionReply{Type: asked.Reply.Type, Destination: asked.Reply.Destination, Status: api.ReplyPending}
	}
	if asked.Concurrency != nil {
		r.lane = digest(request.RuleID + "\x00" + asked.Concurrency.Key)
		r.earliest = c.at.Add(duration(asked.Concurrency.Debounce))
	}
	if request.Policy.Approval {
		r.Status, r.Reason, r.gate = api.SessionHeld, needsApproval, gateApproval
	}
	return r
}

// duration reads a delay that [answer.Parse] has checked. An absent one is zero.
func duration(s string) time.Duration {
	d, _ := time.ParseDuration(s)
	return d
}
