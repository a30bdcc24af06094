package api

import (
	"time"

	"github.com/hookcell/hookcell/abi"
)

// SessionStatus is where a session stands.
type SessionStatus string

// The statuses of a session.
const (
	SessionHeld        SessionStatus = "held"
	SessionQueued      SessionStatus = "queued"
	SessionRunning     SessionStatus = "running"
	SessionSucceeded   SessionStatus = "succeeded"
	SessionFailed      SessionStatus = "failed"
	SessionCancelled   SessionStatus = "cancelled"
	SessionInterrupted SessionStatus = "interrupted"
)

// SessionStatuses lists every status, the unfinished first.
var SessionStatuses = []SessionStatus{
	SessionHeld, SessionQueued, SessionRunning, SessionSucceeded, SessionFailed, SessionCancelled, SessionInterrupted,
}

// Finished reports whether only a retry or a follow-up can change the status.
func (s SessionStatus) Finished() bool {
	return s != SessionHeld && s != SessionQueued && s != SessionRunning
}

// Session is one piece of work for an agent.
type Session struct {
	ID               string           `json:"id" table:""`
	Status           SessionStatus    `json:"status" enum:"held,queued,running,succeeded,failed,cancelled,interrupted" table:""`
	Reason           string           `json:"reason,omitempty" doc:"Why the session is held, or why it did not succeed"`
	Title            string           `json:"title" table:""`
	Prompt           string           `json:"prompt"`
	FollowUp         string           `json:"followUp,omitempty" doc:"The latest follow-up prompt"`
	Result           string           `json:"result"`
	WorkspacePath    string           `json:"workspacePath"`
	AgentPreset      string           `json:"agentPreset"`
	PermissionPreset string           `json:"permissionPreset"`
	Inbox            bool             `json:"inbox" doc:"The session waits for a claim; the host starts no agent for it"`
	Model            *Model           `json:"model,omitempty"`
	Concurrency      *abi.Concurrency `json:"concurrency,omitempty"`
	Checkout         *abi.Checkout    `json:"checkout,omitempty"`
	Reply            *SessionReply    `json:"reply,omitempty"`
	Provenance       Provenance       `json:"provenance"`
	Receipt          int64            `json:"receipt,omitempty" doc:"The id of the journalled delivery that made the session"`
	RuleVersion      int              `json:"ruleVersion,omitempty"`
	Generation       int64            `json:"generation,omitempty" doc:"Above zero for a session made by a forced replay"`
	Run              int              `json:"run" doc:"How many times the session has started"`
	Node             string           `json:"node,omitempty" doc:"The node that holds the agent's home and the checkout"`
	Resumable        bool             `json:"resumable,omitempty" doc:"The agent can take a follow-up prompt"`
	SupersededBy     string           `json:"supersededBy,omitempty"`
	Usage            TokenUsage       `json:"usage"`
	CreatedAt        time.Time        `json:"createdAt" table:"CREATED"`
	StartedAt        time.Time        `json:"startedAt,omitzero"`
	FinishedAt       time.Time        `json:"finishedAt,omitzero"`
	NotBefore        time.Time        `json:"notBefore,omitzero" doc:"When the debounce or cooldown of a queued session ends"`
	LeaseExpiresAt   time.Time        `json:"leaseExpiresAt,omitzero" doc:"When a claimed session returns to the inbox"`
}

// Provenance says which delivery and rule a session's prompt came from.
type Provenance struct {
	Kind       string `json:"kind"`
	Provider   string `json:"provider"`
	Source     string `json:"source"`
	DeliveryID string `json:"deliveryId"`
	RuleID     string `json:"ruleId" table:"RULE"`
	Form       string `json:"form"`
	Summary    string `json:"summary"`
}

// Model is the model selection of a session, and the defaultModel config key.
type Model struct {
	Provider        string `json:"provider" koanf:"provider"`
	Model           string `json:"model" koanf:"model"`
	ReasoningEffort string `json:"reasoningEffort,omitempty" koanf:"reasoningEffort"`
	MaxTokens       int64  `json:"maxTokens,omitempty" koanf:"maxTokens"`
}

// TokenUsage is what agents reported, over all the runs of a session.
type TokenUsage struct {
	InputTokens  int64   `json:"inputTokens"`
	OutputTokens int64   `json:"outputTokens"`
	TotalTokens  int64   `json:"totalTokens"`
	CostUSD      float64 `json:"costUsd,omitempty"`
}

// SessionReply is the reply a rule asked for, and how posting it went.
type SessionReply struct {
	Type        string `json:"type"`
	Destination string `json:"destination,omitempty"`
	Status      string `json:"status" doc:"pending, posted, failed or skipped"`
	URL         string `json:"url,omitempty"`
	Error       string `json:"error,omitempty"`
}

// The statuses of a reply.
const (
	ReplyPending = "pending"
	ReplyPosted  = "posted"
	ReplyFailed  = "failed"
	ReplySkipped = "skipped"
)
