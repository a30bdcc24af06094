package api

// Grants is what an operator allows a rule beyond the defaults, which are the
// read-only permission, an inbox preset, the default model and a workspace
// under the configured roots.
type Grants struct {
	Permissions  []string `json:"permissions,omitempty" jsonschema:"Permission presets; each includes the lesser ones"`
	Agents       []string `json:"agents,omitempty" jsonschema:"Agent presets, which work only in the granted workspaces and repositories"`
	Models       []string `json:"models,omitempty" jsonschema:"Models, as provider/model or as a bare model name"`
	Workspaces   []string `json:"workspaces,omitempty" jsonschema:"Absolute directories, each with everything under it"`
	Repositories []string `json:"repositories,omitempty" jsonschema:"Configured repositories that may be checked out"`
	Destinations []string `json:"destinations,omitempty" jsonschema:"Configured destinations that may be replied to"`
	Capabilities []string `json:"capabilities,omitempty" jsonschema:"Host capabilities that the rule may call"`
	Hosts        []string `json:"hosts,omitempty" jsonschema:"Hosts that the rule may fetch from"`
}

// RulePolicy is how a rule's sessions are let through.
type RulePolicy struct {
	Approval bool `json:"approval,omitempty" jsonschema:"Hold each session until an operator approves it"`
	PerHour  int  `json:"perHour,omitempty" jsonschema:"Starts an hour, in place of limits.sessions.perRulePerHour"`
}
