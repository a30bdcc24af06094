package api

import (
	"encoding/json"
	"net/http"
	"time"
)

// MaxModuleInputBytes bounds an input that carries a module, which base64 makes a third longer.
const MaxModuleInputBytes = 90 << 20

// ErrBadModule refuses an upload. Its detail says what the file is or lacks.
var ErrBadModule = &Error{
	Code: "bad_module", Status: http.StatusBadRequest,
	Title: "The module cannot run as a rule.", Suggestion: ErrInvalid.Suggestion,
}

// The operations on uploaded rules.
var (
	RulesAdd = define[RuleAddInput, Rule](Contract{
		Name: "rules.add", Summary: "Upload a new rule",
		Description: "Giving grants or limits also needs the scope rules:grant.",
		Example:     `hookcell rules add review review.wasm --kind github --event pull_request --config @review.json`,
		Path:        "/v1/rules", Scope: ScopeRulesWrite, Errors: []*Error{ErrBadModule}, MaxInputBytes: MaxModuleInputBytes,
	})
	RulesUpdate = define[RuleUpdateInput, Rule](Contract{
		Name: "rules.update", Summary: "Make a new version of a rule, keeping what is not given",
		Description: "If nothing differs from the live version, none is made. A rule with grants also needs the scope rules:grant.",
		Example:     "hookcell rules update review review.wasm\nhookcell rules update review --config @review.json",
		Method:      http.MethodPatch, Path: "/v1/rules/{id}", Scope: ScopeRulesWrite,
		Errors: []*Error{ErrBadModule}, MaxInputBytes: MaxModuleInputBytes,
	})
	RulesList = define[RuleListInput, Page[Rule]](Contract{
		Name: "rules.list", Summary: "List the rules by id",
		Method: http.MethodGet, Path: "/v1/rules", Scope: ScopeRulesRead, Agent: true,
	})
	RulesGet = define[RuleRef, Rule](Contract{
		Name: "rules.get", Summary: "Show a rule with its grants and call statistics",
		Method: http.MethodGet, Path: "/v1/rules/{id}", Scope: ScopeRulesRead, Agent: true,
	})
	RulesRemove = define[RuleRef, None](Contract{
		Name: "rules.remove", Summary: "Remove a rule with its versions, state and backlog",
		Description: "Its sessions stay.",
		Method:      http.MethodDelete, Path: "/v1/rules/{id}", Scope: ScopeRulesWrite, Destructive: true, Agent: true,
	})
	RulesVersions = define[RuleRef, Page[RuleVersion]](Contract{
		Name: "rules.versions", Summary: "List a rule's last 50 versions, newest first",
		Method: http.MethodGet, Path: "/v1/rules/{id}/versions", Scope: ScopeRulesRead, Agent: true,
	})
	RulesLogs = define[RuleRef, Page[RuleLog]](Contract{
		Name: "rules.logs", Summary: "Show a rule's last 200 log lines and failures on this node",
		Method: http.MethodGet, Path: "/v1/rules/{id}/logs", Scope: ScopePayloadsRead, Agent: true,
	})
	RulesRollback = define[RuleRollbackInput, Rule](Contract{
		Name: "rules.rollback", Summary: "Make an earlier version of a rule live again",
		Description: "Grants and limits stay as they are. A rule with grants also needs the scope rules:grant.",
		Path:        "/v1/rules/{id}/rollback", Status: http.StatusOK, Scope: ScopeRulesWrite, Agent: true,
	})
	RulesEnable = define[RuleRef, Rule](Contract{
		Name: "rules.enable", Summary: "Let a rule make sessions",
		Description: "A rule with grants also needs the scope rules:grant.",
		Path:        "/v1/rules/{id}/enable", Status: http.StatusOK, Scope: ScopeRulesWrite, Agent: true,
	})
	RulesShadow = define[RuleRef, Rule](Contract{
		Name: "rules.shadow", Summary: "Run a rule and record its answers, but make no session",
		Path: "/v1/rules/{id}/shadow", Status: http.StatusOK, Scope: ScopeRulesWrite, Agent: true,
	})
	RulesDisable = define[RuleRef, Rule](Contract{
		Name: "rules.disable", Summary: "Stop offering deliveries to a rule",
		Description: "Deliveries it has not yet answered stay pending until it is enabled or removed.",
		Path:        "/v1/rules/{id}/disable", Status: http.StatusOK, Scope: ScopeRulesWrite, Agent: true,
	})
	RulesGrant = define[RuleGrantInput, Rule](Contract{
		Name: "rules.grant", Summary: "Allow a rule more than the defaults",
		Example: "hookcell rules grant review --agent claude --workspace /srv/repos/api",
		Path:    "/v1/rules/{id}/grant", Status: http.StatusOK, Scope: ScopeRulesGrant,
	})
	RulesRevoke = define[RuleRevokeInput, Rule](Contract{
		Name: "rules.revoke", Summary: "Take grants from a rule",
		Path: "/v1/rules/{id}/revoke", Status: http.StatusOK, Scope: ScopeRulesGrant,
	})
	RulesLimit = define[RuleLimitInput, Rule](Contract{
		Name: "rules.limit", Summary: "Change a rule's own limits, keeping those not given",
		Description: "Zero returns a limit to the host's.",
		Example:     "hookcell rules limit fix --approval --per-hour 5",
		Path:        "/v1/rules/{id}/limit", Status: http.StatusOK, Scope: ScopeRulesGrant,
	})
)

// The statuses of a rule.
const (
	RuleEnabled  = "enabled"
	RuleShadow   = "shadow"
	RuleDisabled = "disabled"
)

// Rule is an uploaded rule with its live version.
type Rule struct {
	ID     string `json:"id" table:""`
	Status string `json:"status" table:"" enum:"enabled,shadow,disabled"`
	RuleVersion
	Grants  Grants     `json:"grants"`
	Limits  RuleLimits `json:"limits"`
	AddedAt time.Time  `json:"addedAt" doc:"When this id was last added; version numbers count from then"`
	Stats   *RuleStats `json:"stats,omitempty" doc:"Since the node that answers loaded the rule"`
	Warning string     `json:"warning,omitempty" doc:"Why the rule cannot work as it stands"`
}

// RuleVersion is what an upload sets. It never changes.
type RuleVersion struct {
	Version   int             `json:"version" table:""`
	Kind      string          `json:"kind" table:""`
	Events    []string        `json:"events" table:"" doc:"Empty means all"`
	Config    json.RawMessage `json:"config"`
	Digest    string          `json:"digest" table:"" width:"12" doc:"SHA-256 of the module, in hex"`
	Size      int             `json:"size" doc:"Of the module, in bytes"`
	Author    string          `json:"author" table:"" doc:"The name of the token that made the version"`
	CreatedAt time.Time       `json:"createdAt" table:"CREATED"`
}

// RuleLimits replaces the host's limits for one rule. Zero means the host's.
type RuleLimits struct {
	RulePolicy
	Timeout   Duration `json:"timeout,omitzero" doc:"For one call, in place of limits.rule.timeout"`
	MemoryMiB int      `json:"memoryMiB,omitempty" min:"0" max:"2048" doc:"For one call, in place of limits.rule.memory"`
}

// RuleStats counts a rule's work on one node.
type RuleStats struct {
	Calls     int64                   `json:"calls" doc:"Times the rule really ran"`
	Cached    int64                   `json:"cached" doc:"Deliveries that it was known to answer with null"`
	Matches   int64                   `json:"matches"`
	Failures  int64                   `json:"failures" doc:"Calls that failed, and answers that were refused"`
	Outcomes  map[OutcomeStatus]int64 `json:"outcomes" table:"-" doc:"Matches and failures by status"`
	MeanTime  Duration                `json:"meanTime"`
	MaxTime   Duration                `json:"maxTime"`
	TotalTime Duration                `json:"totalTime" table:"-"`
	Times     []CallTime              `json:"times" table:"-" doc:"A cumulative histogram"`
}

// CallTime counts the calls that took no longer than Within.
type CallTime struct {
	Within Duration `json:"within"`
	Calls  int64    `json:"calls"`
}

// RuleLog is a line that a rule logged, or one of its failures.
type RuleLog struct {
	Time       time.Time `json:"time" table:""`
	Level      string    `json:"level" table:""`
	DeliveryID string    `json:"deliveryId" table:"DELIVERY ID"`
	Message    string    `json:"message" table:""`
}

// RuleRef names one rule.
type RuleRef struct {
	ID string `json:"id" cli:"arg" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]*$" max:"64" doc:"The rule's id"`
}

// RuleListInput is the input of [RulesList].
type RuleListInput struct {
	PageInput
	Status string `json:"status,omitempty" enum:"enabled,shadow,disabled"`
}

// RuleAddInput is the input of [RulesAdd].
type RuleAddInput struct {
	RuleRef
	Module []byte          `json:"module" cli:"arg,file,name=file" doc:"The WebAssembly module"`
	Kind   string          `json:"kind" doc:"The kind of source it handles, such as github"`
	Events []string        `json:"events,omitempty" cli:"name=event" max:"100" doc:"An event it is called for (default all)"`
	Config json.RawMessage `json:"config,omitempty" audit:"-" doc:"A JSON object that it reads at /config"`
	Status string          `json:"status,omitempty" enum:"enabled,shadow,disabled" doc:"How it starts (default enabled)"`
	Grants Grants          `json:"grants,omitzero"`
	Limits RuleLimits      `json:"limits,omitzero"`
}

// RuleUpdateInput is the input of [RulesUpdate].
type RuleUpdateInput struct {
	RuleRef
	Module    []byte          `json:"module,omitzero" cli:"arg,file,name=file" doc:"The WebAssembly module"`
	Kind      string          `json:"kind,omitempty" doc:"The kind of source it handles"`
	Events    []string        `json:"events,omitempty" cli:"name=event" max:"100" doc:"An event it is called for"`
	AllEvents bool            `json:"allEvents,omitempty" doc:"Drop the event filter"`
	Config    json.RawMessage `json:"config,omitempty" audit:"-" doc:"A JSON object that it reads at /config"`
}

// RuleRollbackInput is the input of [RulesRollback].
type RuleRollbackInput struct {
	RuleRef
	To int `json:"to,omitempty" min:"1" max:"1000000000" doc:"The version (default the one before the live one)"`
}

// RuleGrantInput is the input of [RulesGrant].
type RuleGrantInput struct {
	RuleRef
	Grants
	Replace bool `json:"replace,omitempty" doc:"Drop every grant that is not given"`
}

// RuleRevokeInput is the input of [RulesRevoke].
type RuleRevokeInput struct {
	RuleRef
	Grants
}

// RuleLimitInput is the input of [RulesLimit].
type RuleLimitInput struct {
	RuleRef
	Approval  *bool     `json:"approval,omitempty" doc:"Hold each session until an operator approves it"`
	PerHour   *int      `json:"perHour,omitempty" min:"0" doc:"Starts an hour, in place of limits.sessions.perRulePerHour"`
	Timeout   *Duration `json:"timeout,omitempty" doc:"For one call, in place of limits.rule.timeout"`
	MemoryMiB *int      `json:"memoryMiB,omitempty" min:"0" max:"2048" doc:"For one call, in place of limits.rule.memory"`
}
