package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

// The operations on journalled deliveries.
var (
	DeliveriesList = define[DeliveryListInput, Page[Delivery]](Contract{
		Name: "deliveries.list", Summary: "List deliveries, newest first",
		Description: "Each delivery lists the rules that did more than answer null.",
		Example:     "hookcell deliveries list --outcome failed --since 1d",
		Method:      http.MethodGet, Path: "/v1/deliveries", Scope: ScopeDeliveriesRead, Agent: true,
	})
	DeliveriesGet = define[DeliveryRef, Delivery](Contract{
		Name: "deliveries.get", Summary: "Show what every rule did with a delivery",
		Description: "A rule's logs, stack trace and shadow answer can quote the payload, so they need the scope payloads:read.",
		Method:      http.MethodGet, Path: "/v1/deliveries/{id}", Scope: ScopeDeliveriesRead, Agent: true,
	})
	DeliveriesPayload = define[PayloadInput, Payload](Contract{
		Name: "deliveries.payload", Summary: "Read a delivery's payload, or one part of it",
		Example: "hookcell deliveries payload 42 --pointer /pull_request/title",
		Method:  http.MethodGet, Path: "/v1/deliveries/{id}/payload", Scope: ScopePayloadsRead, Agent: true,
	})
	DeliveriesWatch = defineStream[DeliveryWatchInput, Delivery](Contract{
		Name: "deliveries.watch", Summary: "Print deliveries in the order they arrive",
		Description: "Without a position it starts with the last ten.",
		Example:     "hookcell deliveries watch --follow",
		Method:      http.MethodGet, Path: "/v1/feeds/deliveries", Scope: ScopeDeliveriesRead,
	})
	DeliveriesReplay = defineStream[ReplayInput, Replay](Contract{
		Name: "deliveries.replay", Summary: "Run today's rules on one stored delivery, or on all that match a filter",
		Description: "Each replay is a new receipt. A rule that already made a session for the delivery makes no second one, unless forced.",
		Example:     "hookcell deliveries replay 42\nhookcell deliveries replay --outcome failed --rule review --since 1d",
		Path:        "/v1/replays", Scope: ScopeDeliveriesReplay, Agent: true,
	})
	DeliveriesActivity = define[ActivityInput, Activity](Contract{
		Name: "deliveries.activity", Summary: "Count deliveries, matches and failures by the hour, and show the backlog",
		Method: http.MethodGet, Path: "/v1/activity", Scope: ScopeDeliveriesRead, Agent: true,
	})
)

// The statuses of a delivery.
const (
	DeliveryPending = "pending"
	DeliveryDone    = "done"
)

// Delivery is one receipt of an event. A provider's retry is another receipt
// with the same DeliveryID.
type Delivery struct {
	ID         string    `json:"id" table:"" doc:"The receipt's number in the journal"`
	ReceivedAt time.Time `json:"receivedAt" table:"RECEIVED" doc:"A replay keeps the original's time"`
	Kind       string    `json:"kind"`
	Source     string    `json:"source" table:""`
	Event      string    `json:"event" table:""`
	DeliveryID string    `json:"deliveryId" table:"DELIVERY ID" doc:"The provider's id"`
	Size       int       `json:"size" doc:"Of the payload, in bytes"`
	Status     string    `json:"status" table:"" enum:"pending,done" doc:"Pending until every rule has settled"`
	Summary    string    `json:"summary" table:"OUTCOME" doc:"The outcomes in a few words"`
	ReplayOf   string    `json:"replayOf,omitempty" doc:"The receipt that this one replays"`
	Outcomes   []Outcome `json:"outcomes"`
}

// EventID implements [Event].
func (d Delivery) EventID() string { return d.ID }

// OutcomeStatus says what came of offering a delivery to a rule.
type OutcomeStatus string

// The statuses of an outcome.
const (
	OutcomePending OutcomeStatus = "pending"
	// OutcomeFiltered means the rule's event filter kept it from being called.
	OutcomeFiltered OutcomeStatus = "filtered"
	// OutcomeNoMatch means the rule answered null.
	OutcomeNoMatch OutcomeStatus = "no-match"
	OutcomeSession OutcomeStatus = "session"
	// OutcomeDuplicate means an earlier receipt already made the session.
	OutcomeDuplicate OutcomeStatus = "duplicate"
	// OutcomeSkipped means a concurrency key or a guard made the session needless.
	OutcomeSkipped OutcomeStatus = "skipped"
	// OutcomeRefused means the answer was malformed or asked for too much.
	OutcomeRefused OutcomeStatus = "refused"
	OutcomeFailed  OutcomeStatus = "failed"
	// OutcomeShadow means a rule in shadow mode would have asked for a session.
	OutcomeShadow OutcomeStatus = "shadow"
	// OutcomeRemoved means the rule was removed before it answered.
	OutcomeRemoved OutcomeStatus = "removed"
)

// Matched reports whether the rule gave an answer that the host accepted.
func (s OutcomeStatus) Matched() bool {
	return s == OutcomeSession || s == OutcomeDuplicate || s == OutcomeSkipped || s == OutcomeShadow
}

// Failed reports whether the rule or its answer was at fault.
func (s OutcomeStatus) Failed() bool { return s == OutcomeFailed || s == OutcomeRefused }

// Outcome is what one rule did with one delivery.
type Outcome struct {
	RuleID    string          `json:"ruleId" table:"RULE"`
	Version   int             `json:"version" table:"" doc:"0 for a rule compiled into the host"`
	Status    OutcomeStatus   `json:"status" table:"" enum:"pending,filtered,no-match,session,duplicate,skipped,refused,failed,shadow,removed"`
	SessionID string          `json:"sessionId,omitempty" table:"SESSION"`
	Failure   string          `json:"failure,omitempty" doc:"The kind of failure, such as trap or timeout"`
	Reason    string          `json:"reason,omitempty" table:""`
	Logs      []string        `json:"logs,omitempty" doc:"The rule's last log lines before it failed"`
	Stack     string          `json:"stack,omitempty"`
	Answer    json.RawMessage `json:"answer,omitempty" doc:"What a rule in shadow mode answered"`
}

// DeliveryRef names one delivery.
type DeliveryRef struct {
	ID string `json:"id" cli:"arg" doc:"The receipt's id, or the provider's delivery id for its latest receipt"`
}

// DeliveryFilter selects deliveries. An empty field selects all.
type DeliveryFilter struct {
	Status     string        `json:"status,omitempty" enum:"pending,done"`
	Source     string        `json:"source,omitempty"`
	Event      string        `json:"event,omitempty"`
	DeliveryID string        `json:"deliveryId,omitempty" doc:"The provider's id"`
	Outcome    OutcomeStatus `json:"outcome,omitempty" enum:"session,duplicate,skipped,refused,failed,shadow,removed" doc:"Some rule had this outcome"`
	Rule       string        `json:"rule,omitempty" doc:"This rule did more than answer null"`
	Since      time.Time     `json:"since,omitzero"`
	Until      time.Time     `json:"until,omitzero"`
}

// DeliveryListInput is the input of [DeliveriesList].
type DeliveryListInput struct {
	PageInput
	DeliveryFilter
}

// DeliveryWatchInput is the input of [DeliveriesWatch].
type DeliveryWatchInput struct {
	Tail
	Source string `json:"source,omitempty"`
	Event  string `json:"event,omitempty"`
}

// PayloadInput is the input of [DeliveriesPayload].
type PayloadInput struct {
	DeliveryRef
	Pointer string `json:"pointer,omitempty" doc:"A JSON pointer into the payload, such as /action"`
}

// Payload is a payload, or a part of one, exactly as it was sent.
type Payload struct {
	Payload json.RawMessage `json:"payload"`
}

// ReplayInput is the input of [DeliveriesReplay]. It needs an id or a filter.
type ReplayInput struct {
	ID string `json:"id,omitempty" cli:"arg" doc:"The one delivery to replay"`
	DeliveryFilter
	Only  string `json:"only,omitempty" doc:"Run just this rule"`
	Force bool   `json:"force,omitempty" doc:"Make a session even where the delivery already has one"`
}

// Replay reports the receipts that a replay has added.
type Replay struct {
	Replayed int64  `json:"replayed"`
	LastID   string `json:"lastId,omitempty" doc:"The newest of them"`
}

// Progress implements [Progress].
func (r Replay) Progress() (done, total int64) { return r.Replayed, 0 }

// ActivityInput is the input of [DeliveriesActivity].
type ActivityInput struct {
	Hours int `json:"hours,omitempty" min:"1" max:"744" doc:"How far to look back (default 24)"`
}

// Activity is the journal's recent past and its present load.
type Activity struct {
	Hours   []ActivityHour `json:"hours" doc:"Oldest first, with no gaps"`
	Backlog []Backlog      `json:"backlog"`
}

// ActivityHour counts what happened in one hour.
type ActivityHour struct {
	Start      time.Time `json:"start" table:""`
	Deliveries int64     `json:"deliveries" table:""`
	Matches    int64     `json:"matches" table:""`
	Failures   int64     `json:"failures" table:"" doc:"Calls that failed, and answers that were refused"`
}

// Backlog is what waits in the journal for one rule.
type Backlog struct {
	RuleID string `json:"ruleId" table:"RULE" doc:"Empty for deliveries that all their rules are still working on"`
	Calls  int64  `json:"calls" table:"" doc:"Counted up to 100,000"`
}

// ReceiptID spells a journal row's number as the API does. Zero is no receipt.
func ReceiptID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
