package api

import (
	"encoding/json"
	"net/http"
	"time"
)

// The operations that run rules on stored deliveries and change nothing.
var (
	DeliveriesExplain = define[ExplainInput, Explanation](Contract{
		Name: "deliveries.explain", Summary: "Say why each rule did or did not make a session of a delivery",
		Description: "Beside each stored outcome stands a rerun of the same version, with the fields it read, its logs and its answer. " +
			"A rerun changes nothing and sends nothing. Also needs the scope rules:read.",
		Example: "hookcell deliveries explain 42\nhookcell deliveries explain 42 --rule review",
		Method:  http.MethodGet, Path: "/v1/deliveries/{id}/explanation", Scope: ScopePayloadsRead, Agent: true,
	})
	RulesBacktest = defineStream[BacktestInput, Backtest](Contract{
		Name: "rules.backtest", Summary: "Run a candidate on stored deliveries and show where it differs from the live version",
		Description: "The candidate keeps what is not given, grants and limits included. Nothing is changed or sent. " +
			"For a rule that is not added yet, give its file and kind. Also needs the scope rules:write.",
		Example: "hookcell rules backtest review rule.wasm --since 7d\nhookcell rules backtest review --config @next.json",
		Path:    "/v1/rules/{id}/backtest", Scope: ScopePayloadsRead, ReadOnly: true,
		Errors: []*Error{ErrBadModule}, MaxInputBytes: MaxModuleInputBytes,
	})
)

// DryRun is a call of a rule that had no effect.
type DryRun struct {
	Status    OutcomeStatus    `json:"status" enum:"filtered,no-match,session,refused,failed" doc:"Session means that the answer passed the checks"`
	Answer    json.RawMessage  `json:"answer,omitempty"`
	Failure   string           `json:"failure,omitempty" doc:"The kind of failure, such as trap or timeout"`
	Reason    string           `json:"reason,omitempty" doc:"Why the rule failed or its answer was refused"`
	Stack     []string         `json:"stack,omitempty"`
	Logs      []string         `json:"logs,omitempty"`
	Reads     []FieldRead      `json:"reads,omitempty" doc:"Of the delivery and then the config, each in the order first read"`
	MoreReads bool             `json:"moreReads,omitempty" doc:"The rule read more fields than are listed"`
	Calls     []CapabilityCall `json:"calls,omitempty"`
	Inexact   bool             `json:"inexact,omitempty" doc:"The rule called a capability, which a live call may answer otherwise"`
	Time      Duration         `json:"time"`
}

// FieldRead is a field that a rule looked at.
type FieldRead struct {
	Pointer string `json:"pointer"`
	Value   string `json:"value,omitempty" doc:"JSON text, cut short if it is long; empty if the field is absent"`
}

// CapabilityCall is a rule's use of a capability in a [DryRun].
type CapabilityCall struct {
	Name    string `json:"name"`
	Request string `json:"request" doc:"JSON text, cut short if it is long"`
	Error   string `json:"error,omitempty" doc:"What the rule was told in place of a result"`
}

// ExplainInput is the input of [DeliveriesExplain].
type ExplainInput struct {
	DeliveryRef
	Rule string `json:"rule,omitempty" doc:"Explain just this rule"`
}

// Explanation says what became of a delivery.
type Explanation struct {
	Delivery Delivery          `json:"delivery"`
	Rules    []RuleExplanation `json:"rules"`
}

// RuleExplanation is one rule's part of an [Explanation].
type RuleExplanation struct {
	RuleID  string          `json:"ruleId"`
	Version int             `json:"version" doc:"The one that was offered the delivery, or else the live one"`
	Why     string          `json:"why" doc:"What came of the delivery, in a sentence"`
	Stored  *Outcome        `json:"stored,omitempty" doc:"What happened then; absent if the rule was not offered the delivery"`
	Rerun   *DryRun         `json:"rerun,omitempty" doc:"What that version does now, under today's grants and host config"`
	Note    string          `json:"note,omitempty" doc:"Why there is no rerun, or how it differs from what is stored"`
	Config  json.RawMessage `json:"config,omitempty" doc:"Of that version, when one rule is asked for"`
}

// BacktestInput is the input of [RulesBacktest].
type BacktestInput struct {
	RuleUpdateInput
	Source string    `json:"source,omitempty" doc:"Only deliveries of this source"`
	Since  time.Time `json:"since,omitzero" doc:"Only deliveries from then on (default all)"`
	Until  time.Time `json:"until,omitzero" doc:"Only deliveries before then"`
}

// Backtest compares a candidate with the live version.
type Backtest struct {
	Deliveries int64 `json:"deliveries" doc:"Of the rule's kind, so far; replays are left out"`
	Position   int64 `json:"position" doc:"How far the scan is, out of span"`
	Span       int64 `json:"span"`

	LiveVersion int          `json:"liveVersion,omitempty" doc:"Absent for a rule that is not added yet"`
	Live        BacktestSide `json:"live"`
	Candidate   BacktestSide `json:"candidate"`

	Gained  int64 `json:"gained" doc:"Deliveries for which only the candidate asks for a session"`
	Lost    int64 `json:"lost" doc:"Deliveries for which only the live version does"`
	Changed int64 `json:"changed" doc:"Deliveries for which they ask for different sessions"`
	Broken  int64 `json:"broken" doc:"Deliveries on which only the candidate fails or is refused"`
	Mended  int64 `json:"mended" doc:"Deliveries on which only the live version fails or is refused"`
	Inexact int64 `json:"inexact" doc:"Deliveries on which a side called a capability, which failed"`

	Examples []Difference `json:"examples,omitempty" doc:"The oldest ten of each kind of change, in the last value only"`
}

// Progress implements [Progress].
func (b Backtest) Progress() (done, total int64) { return b.Position, b.Span }

// BacktestSide counts what one version did.
type BacktestSide struct {
	Calls    int64    `json:"calls" table:""`
	Sessions int64    `json:"sessions" table:""`
	Refused  int64    `json:"refused" table:""`
	Failed   int64    `json:"failed" table:""`
	MeanTime Duration `json:"meanTime" table:"MEAN TIME"`
	MaxTime  Duration `json:"maxTime" table:"MAX TIME"`
}

// Difference is a delivery that the two versions treat differently.
type Difference struct {
	Change string `json:"change" table:"" enum:"gained,lost,changed,broken,mended"`
	ID     string `json:"id" table:"DELIVERY" doc:"The receipt's number in the journal"`
	Event  string `json:"event" table:""`
	Detail string `json:"detail" table:""`
}
