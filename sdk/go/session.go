package hookcell

// Session asks for an agent session. The host checks it against the rule's
// grants. Empty fields are left out of the answer.
type Session struct {
	// WorkspacePath is an existing absolute directory. Checkout replaces it.
	WorkspacePath    string
	Title            string
	Prompt           string
	AgentPreset      string
	PermissionPreset string
	Model            Model
	Concurrency      Concurrency
	Checkout         Checkout
	Reply            Reply
}

// The permission presets, from least to most.
const (
	ReadOnly         = "read-only"
	WorkspaceWrite   = "workspace-write"
	DangerFullAccess = "danger-full-access"
)

// Model replaces the host's default model.
type Model struct {
	Provider  string
	Model     string
	MaxTokens int64
}

// Concurrency relates the sessions of this rule that share a key.
type Concurrency struct {
	Key string
	// Mode is [Queue], the default, [Supersede] or [Skip].
	Mode string
	// Debounce, a duration such as "30s", delays the start.
	Debounce string
	// Cooldown is the least time between two sessions of the key.
	Cooldown string
}

// The concurrency modes.
const (
	// Queue runs the sessions of a key one at a time, in order.
	Queue = "queue"
	// Supersede cancels the sessions of earlier deliveries.
	Supersede = "supersede"
	// Skip drops the request while the key has an unfinished session.
	Skip = "skip"
)

// Checkout gives the session a private working copy as its workspace.
type Checkout struct {
	// Repository is a name from the host's config, such as "acme/api".
	Repository string
	SHA        string
	// Ref reaches a commit that no branch holds, such as "refs/pull/7/head".
	Ref string
	// Base is the branch that the diff is taken against.
	Base string
}

// Reply has the host post the session's result.
type Reply struct {
	// Type is "comment", "review", "pull-request" or "callback".
	Type string
	// Destination names a configured target in place of the delivery's origin.
	Destination string
}
