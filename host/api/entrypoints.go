package api

import (
	"encoding/json"
	"net/http"
	"time"
)

// KindEntrypoint is the kind, and the source, of the delivery that a call makes.
const KindEntrypoint = "entrypoint"

// The operator's side of entrypoints.
var (
	EntrypointsPublish = define[EntrypointPublishInput, Entrypoint](Contract{
		Name: "entrypoints.publish", Summary: "Let programs and agents call a rule",
		Description: "The rule must be of the kind entrypoint. The key, description and input schema become public. Publishing a key again replaces it.",
		Example:     `hookcell entrypoints publish summarise --description "Summarise a document" --input-schema @schema.json`,
		Method:      http.MethodPut, Path: "/v1/entrypoints/{key}", Scope: ScopeEntrypointsManage, MaxInputBytes: 256 << 10,
	})
	EntrypointsList = define[PageInput, Page[Entrypoint]](Contract{
		Name: "entrypoints.list", Summary: "List the published entrypoints",
		Method: http.MethodGet, Path: "/v1/entrypoints", Scope: ScopeEntrypointsManage, Agent: true,
	})
	EntrypointsRemove = define[EntrypointRef, None](Contract{
		Name: "entrypoints.remove", Summary: "Stop offering an entrypoint",
		Description: "Its rule and its sessions stay.",
		Method:      http.MethodDelete, Path: "/v1/entrypoints/{key}", Scope: ScopeEntrypointsManage, Destructive: true,
	})
)

// Offer is what anyone may know of an entrypoint.
type Offer struct {
	Key         string          `json:"key" table:""`
	Description string          `json:"description" table:"" width:"48"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty" doc:"The JSON Schema of a call's input"`
}

// Entrypoint is a published rule.
type Entrypoint struct {
	Offer
	Rule        string    `json:"rule" table:""`
	URL         string    `json:"url,omitempty" table:"" doc:"Where this node takes calls"`
	PublishedAt time.Time `json:"publishedAt" table:"PUBLISHED"`
}

// EntrypointRef names an entrypoint.
type EntrypointRef struct {
	Key string `json:"key" cli:"arg" max:"64" pattern:"^[a-z0-9][a-z0-9_-]*$" doc:"The entrypoint's name, in lower case"`
}

// EntrypointPublishInput is the input of [EntrypointsPublish].
type EntrypointPublishInput struct {
	EntrypointRef
	Rule        string          `json:"rule,omitempty" doc:"The rule that answers (default: the one named like the key)"`
	Description string          `json:"description" max:"2000" doc:"What a caller can ask for"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty" doc:"A JSON Schema that every call's input must meet"`
}
