package api

import (
	"net/http"
	"strconv"
	"time"
)

// Reading sessions.
var (
	SessionsList = define[SessionsListInput, Page[Session]](Contract{
		Name: "sessions.list", Summary: "List sessions, newest first",
		Example: "hookcell sessions list --status held --rule review",
		Method:  http.MethodGet, Path: "/v1/sessions", Scope: ScopeSessionsRead, Agent: true,
	})
	SessionsGet = define[SessionRef, Session](Contract{
		Name: "sessions.get", Summary: "Show a session with its prompt and result",
		Method: http.MethodGet, Path: "/v1/sessions/{id}", Scope: ScopeSessionsRead, Agent: true,
	})
	SessionsLogs = defineStream[SessionLogsInput, SessionEvent](Contract{
		Name: "sessions.logs", Summary: "Read what a session's agent said and did",
		Description: "With follow, the stream ends when the session has finished.",
		Example:     "hookcell sessions logs ID --follow",
		Method:      http.MethodGet, Path: "/v1/sessions/{id}/logs", Scope: ScopeSessionsRead, Agent: true,
	})
	SessionsDiff = define[SessionRef, SessionDiff](Contract{
		Name: "sessions.diff", Summary: "Show what the agent changed in its checkout",
		Method: http.MethodGet, Path: "/v1/sessions/{id}/diff", Scope: ScopeSessionsRead, Agent: true,
	})
	SessionsUsage = define[SessionsUsageInput, SessionUsage](Contract{
		Name: "sessions.usage", Summary: "Show the budgets, the sessions by status and the activity by hour",
		Method: http.MethodGet, Path: "/v1/usage", Scope: ScopeSessionsRead, Agent: true,
	})
)

// Steering sessions.
var (
	SessionsApprove = define[SessionRef, Session](Contract{
		Name: "sessions.approve", Summary: "Let a held session start",
		Description: "A session that was held by a budget starts over that budget.",
		Path:        "/v1/sessions/{id}/approve", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true,
	})
	SessionsReject = define[SessionStopInput, Session](Contract{
		Name: "sessions.reject", Summary: "Cancel a held session",
		Path: "/v1/sessions/{id}/reject", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true,
	})
	SessionsCancel = define[SessionStopInput, Session](Contract{
		Name: "sessions.cancel", Summary: "Cancel a session and stop its agent",
		Path: "/v1/sessions/{id}/cancel", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true,
	})
	SessionsRetry = define[SessionRef, Session](Contract{
		Name: "sessions.retry", Summary: "Run a finished session again from its first prompt",
		Path: "/v1/sessions/{id}/retry", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true,
	})
	SessionsFollowUp = define[SessionFollowUpInput, Session](Contract{
		Name: "sessions.follow-up", Summary: "Continue a finished session with another prompt",
		Example: `hookcell sessions follow-up ID "Now add a test for it"`,
		Path:    "/v1/sessions/{id}/follow-up", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true,
	})
	SessionsApproveAll = define[SessionFilter, SessionsChanged](Contract{
		Name: "sessions.approve-all", Summary: "Let every held session that matches start",
		Example: "hookcell sessions approve-all --rule review --yes",
		Path:    "/v1/bulk/sessions/approve", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true, Destructive: true,
	})
	SessionsRejectAll = define[SessionsRejectAllInput, SessionsChanged](Contract{
		Name: "sessions.reject-all", Summary: "Cancel every held session that matches",
		Path: "/v1/bulk/sessions/reject", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true, Destructive: true,
	})
	SessionsCancelAll = define[SessionsCancelAllInput, SessionsChanged](Contract{
		Name: "sessions.cancel-all", Summary: "Cancel every unfinished session that matches",
		Example: "hookcell sessions cancel-all --rule review --status queued --yes",
		Path:    "/v1/bulk/sessions/cancel", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true, Destructive: true,
	})
)

// Working the inbox.
var (
	SessionsClaim = define[SessionClaimInput, SessionClaim](Contract{
		Name: "sessions.claim", Summary: "Take an inbox session to work on",
		Description: "Do what the prompt asks in workspacePath, within permissionPreset, then complete the session " +
			"with the lease. Renew the lease before it expires, or the session returns to the inbox.",
		Path: "/v1/sessions/{id}/claim", Status: http.StatusOK, Scope: ScopeSessionsWork, Agent: true,
	})
	SessionsClaimNext = define[SessionClaimNextInput, SessionClaim](Contract{
		Name: "sessions.claim-next", Summary: "Take the inbox session that has waited longest",
		Description: "The answer has no session if none is ready. Otherwise it is that of sessions.claim.",
		Example:     "hookcell sessions claim-next --wait 30s --json",
		Path:        "/v1/inbox/claim", Status: http.StatusOK, Scope: ScopeSessionsWork, Agent: true,
	})
	SessionsRenew = define[SessionRenewInput, Session](Contract{
		Name: "sessions.renew", Summary: "Extend the lease on a claimed session",
		Description: "A conflict means that the session was cancelled or the lease has expired: stop working on it.",
		Path:        "/v1/sessions/{id}/renew", Status: http.StatusOK, Scope: ScopeSessionsWork, Agent: true,
	})
	SessionsComplete = define[SessionCompleteInput, Session](Contract{
		Name: "sessions.complete", Summary: "Finish a claimed session with its result",
		Example: `hookcell sessions complete ID --lease LEASE --result "Looks good"`,
		Path:    "/v1/sessions/{id}/complete", Status: http.StatusOK, Scope: ScopeSessionsWork, Agent: true,
	})
)

// SessionRef names one session.
type SessionRef struct {
	ID string `json:"id" cli:"arg" doc:"The session's id"`
}

// SessionFilter selects sessions. Its zero value selects all.
type SessionFilter struct {
	Rule       string    `json:"rule,omitempty" doc:"Only sessions of this rule"`
	DeliveryID string    `json:"deliveryId,omitempty" doc:"Only sessions of the delivery with this provider's id"`
	Since      time.Time `json:"since,omitzero" doc:"Only sessions created at or after this time"`
	Until      time.Time `json:"until,omitzero" doc:"Only sessions created before this time"`
}

// SessionsListInput is the input of [SessionsList].
type SessionsListInput struct {
	PageInput
	SessionFilter
	Status SessionStatus `json:"status,omitempty" enum:"held,queued,running,succeeded,failed,cancelled,interrupted" doc:"Only sessions with this status"`
}

// SessionStopInput is the input of [SessionsReject] and [SessionsCancel].
type SessionStopInput struct {
	SessionRef
	Reason string `json:"reason,omitempty" max:"500" doc:"Why, to show on the session"`
}

// SessionsRejectAllInput is the input of [SessionsRejectAll].
type SessionsRejectAllInput struct {
	SessionFilter
	Reason string `json:"reason,omitempty" max:"500" doc:"Why, to show on the sessions"`
}

// SessionsCancelAllInput is the input of [SessionsCancelAll].
type SessionsCancelAllInput struct {
	SessionsRejectAllInput
	Status SessionStatus `json:"status,omitempty" enum:"held,queued,running" doc:"Only sessions with this status"`
}

// SessionsChanged is the outcome of an operation on many sessions.
type SessionsChanged struct {
	Changed int `json:"changed" doc:"How many sessions it applied to"`
}

// SessionFollowUpInput is the input of [SessionsFollowUp].
type SessionFollowUpInput struct {
	SessionRef
	Prompt string `json:"prompt" cli:"arg" max:"1048576" audit:"-" doc:"What to tell the agent"`
}

// SessionClaimInput is the input of [SessionsClaim].
type SessionClaimInput struct {
	SessionRef
	For Duration `json:"for,omitempty" doc:"Length of the lease (default 15m, at most 24h)"`
}

// SessionClaimNextInput is the input of [SessionsClaimNext].
type SessionClaimNextInput struct {
	Rule        string   `json:"rule,omitempty" doc:"Only sessions of this rule"`
	AgentPreset string   `json:"agentPreset,omitempty" doc:"Only sessions of this inbox preset"`
	For         Duration `json:"for,omitempty" doc:"Length of the lease (default 15m, at most 24h)"`
	Wait        Duration `json:"wait,omitempty" doc:"How long to wait for a session (at most 1m)"`
}

// SessionClaim is a session with the lease that lets its holder complete it.
type SessionClaim struct {
	Lease   string   `json:"lease,omitempty" doc:"Needed to renew and to complete"`
	Session *Session `json:"session,omitempty"`
}

// SessionRenewInput is the input of [SessionsRenew].
type SessionRenewInput struct {
	SessionClaimInput
	Lease string `json:"lease" audit:"-" doc:"The lease that the claim returned"`
}

// SessionCompleteInput is the input of [SessionsComplete].
type SessionCompleteInput struct {
	SessionRef
	Lease  string `json:"lease" audit:"-" doc:"The lease that the claim returned"`
	Result string `json:"result,omitempty" max:"1048576" audit:"-" doc:"The outcome, as Markdown"`
	Error  string `json:"error,omitempty" max:"4096" doc:"Why the work failed; the session then ends as failed"`
	Tokens int64  `json:"tokens,omitempty" min:"0" doc:"Tokens used, which count against the daily budget"`
}

// SessionLogsInput is the input of [SessionsLogs].
type SessionLogsInput struct {
	SessionRef
	Tail
}

// SessionEvent is one entry of a session's log.
type SessionEvent struct {
	ID     int64     `json:"id" doc:"Counts from 1 within the session"`
	At     time.Time `json:"at" table:""`
	Type   string    `json:"type" table:"" doc:"status, prompt, message, thought, plan, tool-call, tool-result, permission, usage, stderr or notice"`
	Text   string    `json:"text" table:""`
	Detail string    `json:"detail,omitempty" doc:"A tool's input or output, or the reason for a status"`
}

// The event types that the host adds to an agent's own.
const (
	// SessionEventStatus has the new status as its text.
	SessionEventStatus = "status"
	// SessionEventPrompt has a follow-up prompt as its text.
	SessionEventPrompt = "prompt"
)

// EventID implements [Event].
func (e SessionEvent) EventID() string { return strconv.FormatInt(e.ID, 10) }

// SessionDiff is what an agent had changed in its checkout when it last finished.
type SessionDiff struct {
	Diff      string `json:"diff" doc:"A unified diff; empty if nothing changed or the session has no checkout"`
	Truncated bool   `json:"truncated,omitempty"`
}

// SessionsUsageInput is the input of [SessionsUsage].
type SessionsUsageInput struct {
	Hours int `json:"hours,omitempty" min:"1" max:"744" doc:"How many hours of activity to return (default 24)"`
}

// SessionUsage is the overview of all sessions.
type SessionUsage struct {
	Counts     map[SessionStatus]int64 `json:"counts" doc:"Stored sessions by status"`
	Concurrent Budget                  `json:"concurrent" doc:"Agents running now"`
	Sessions   Budget                  `json:"sessions" doc:"Starts in the last day"`
	Tokens     Budget                  `json:"tokens" doc:"Tokens reported in the last day"`
	Rules      map[string]Budget       `json:"rules" doc:"Starts in the last hour, for each rule that had one"`
	Hours      []SessionHour           `json:"hours" doc:"Oldest first, ending with the current hour"`
}

// Budget is how much of a limit is used.
type Budget struct {
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"`
}

// SessionHour is the activity of one hour.
type SessionHour struct {
	Start     time.Time `json:"start"`
	Created   int64     `json:"created"`
	Started   int64     `json:"started"`
	Succeeded int64     `json:"succeeded"`
	Failed    int64     `json:"failed" doc:"Interrupted sessions included"`
	Tokens    int64     `json:"tokens"`
	CostUSD   float64   `json:"costUsd"`
}
