package api

import (
	"encoding/json"
	"net/http"
	"time"
)

// AuditList reads the audit log.
var AuditList = define[AuditListInput, Page[AuditEntry]](Contract{
	Name: "audit.list", Summary: "List changes and refused attempts, newest first",
	Example: "hookcell audit list --target review --since 7d",
	Method:  http.MethodGet, Path: "/v1/audit", Scope: ScopeAuditRead, Agent: true,
})

// AuditDone is the outcome of a call that succeeded.
const AuditDone = "ok"

// AuditEntry is one call that changed something, or may have, or was forbidden to.
type AuditEntry struct {
	ID        int64           `json:"id"`
	At        time.Time       `json:"at" table:"WHEN"`
	Actor     string          `json:"actor" table:"" doc:"The token's name"`
	TokenID   string          `json:"tokenId"`
	Operation string          `json:"operation" table:""`
	Target    string          `json:"target,omitempty" table:"" doc:"The id of what was acted on"`
	Outcome   string          `json:"outcome" table:"" doc:"ok, or an error's code"`
	Surface   string          `json:"surface" table:"" doc:"How the call arrived, such as rest or mcp"`
	Input     json.RawMessage `json:"input,omitempty" doc:"The input, with a size and digest in place of files and long values"`
	RequestID string          `json:"requestId"`
}

// AuditListInput selects audit entries.
type AuditListInput struct {
	Actor     string    `json:"actor,omitempty" doc:"Only calls by tokens of this name"`
	Operation string    `json:"operation,omitempty" doc:"Only this operation, such as rules.grant"`
	Target    string    `json:"target,omitempty" doc:"Only calls that acted on this id"`
	Since     time.Time `json:"since,omitzero" doc:"Only calls from this time on"`
	PageInput
}
