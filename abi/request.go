package abi

// SessionRequest is a rule's answer when it wants an agent to act. The host
// checks it against the rule's grants before anything is created.
type SessionRequest struct {
	// WorkspacePath is an existing absolute directory. A request with a
	// Checkout needs none.
	WorkspacePath    string       `json:"workspacePath,omitempty"`
	Title            string       `json:"title"`
	Prompt           string       `json:"prompt"`
	AgentPreset      string       `json:"agentPreset"`
	PermissionPreset string       `json:"permissionPreset"`
	Model            *Model       `json:"model,omitempty"`
	Concurrency      *Concurrency `json:"concurrency,omitempty"`
	Checkout         *Checkout    `json:"checkout,omitempty"`
	Reply            *Reply       `json:"reply,omitempty"`
}

// The permission presets, from least to most.
const (
	PermissionReadOnly       = "read-only"
	PermissionWorkspaceWrite = "workspace-write"
	PermissionFullAccess     = "danger-full-access"
)

// Model replaces the host's default model for one session.
type Model struct {
	Provider  string `json:"provider"`
	Model     string `json:"model"`
	MaxTokens int64  `json:"maxTokens,omitempty"`
}

// Concurrency relates the sessions of one rule that share a key.
type Concurrency struct {
	Key string `json:"key"`
	// Mode defaults to [ModeQueue].
	Mode string `json:"mode,omitempty"`
	// Debounce, a duration such as "30s", delays the start so that a later
	// delivery can still supersede the session.
	Debounce string `json:"debounce,omitempty"`
	// Cooldown, a duration, is the least time between two sessions of the key.
	Cooldown string `json:"cooldown,omitempty"`
}

// The concurrency modes.
const (
	// ModeQueue runs the sessions of a key one at a time, in order.
	ModeQueue = "queue"
	// ModeSupersede cancels the sessions of deliveries received earlier.
	ModeSupersede = "supersede"
	// ModeSkip drops the request while the key has an unfinished session.
	ModeSkip = "skip"
)
