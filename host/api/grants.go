package api

// Grants is what an operator allows a rule beyond the defaults, which are the
// read-only permission, an inbox preset, the default model and a workspace
// under the configured roots.
type Grants struct {
	Permissions  []string `json:"permissions,omitempty" cli:"name=permission" enum:"read-only,workspace-write,danger-full-access" doc:"Permission presets; each includes the lesser ones"`
	Agents       []string `json:"agents,omitempty" cli:"name=agent" doc:"Agent presets, which work only in the granted workspaces and repositories"`
	Models       []string `json:"models,omitempty" cli:"name=model" doc:"Models, as provider/model or as a bare model name"`
	Workspaces   []string `json:"workspaces,omitempty" cli:"name=workspace,path" pattern:"^/" doc:"Absolute directories, each with everything under it"`
	Repositories []string `json:"repositories,omitempty" cli:"name=repository" doc:"Configured repositories that may be checked out"`
	Replies      []string `json:"replies,omitempty" cli:"name=reply" enum:"comment,review,pull-request,callback" doc:"Reply types that may be posted to a delivery's origin"`
	Destinations []string `json:"destinations,omitempty" cli:"name=destination" doc:"Configured destinations that may be replied to"`
	Capabilities []string `json:"capabilities,omitempty" cli:"name=capability" doc:"Host capabilities that the rule may call"`
	Hosts        []string `json:"hosts,omitempty" cli:"name=host" doc:"Hosts that the rule may fetch from"`
}

// RulePolicy is how a rule's sessions are let through.
type RulePolicy struct {
	Approval bool `json:"approval,omitempty" doc:"Hold each session until an operator approves it"`
	PerHour  int  `json:"perHour,omitempty" min:"0" doc:"Starts an hour, in place of limits.sessions.perRulePerHour"`
}
