package api

import (
	"net/http"
	"time"
)

// SourcesList reports on the webhook endpoints of the node that answers.
var SourcesList = define[None, Page[Source]](Contract{
	Name: "sources.list", Summary: "List the webhook endpoints, with the requests each accepted and refused",
	Description: "Counts are this node's, since it started. A refused request's body is never kept.",
	Method:      http.MethodGet, Path: "/v1/sources", Scope: ScopeDeliveriesRead, Agent: true,
})

// Source is one webhook endpoint.
type Source struct {
	Name          string    `json:"source" table:""`
	Kind          string    `json:"kind" table:""`
	Path          string    `json:"path" table:""`
	HasSecret     bool      `json:"hasSecret" table:"SECRET" doc:"Without one, every request gets 503"`
	SuccessStatus int       `json:"successStatus" doc:"The HTTP status of an accepted delivery"`
	Accepted      int64     `json:"accepted" table:""`
	Refused       int64     `json:"refused" table:""`
	Latest        string    `json:"latest,omitempty" table:"LAST REFUSAL"`
	Refusals      []Refusal `json:"refusals" doc:"By reason, the most recent first"`
}

// Refusal counts the requests that a source turned away for one reason.
type Refusal struct {
	Status int       `json:"status" table:"" doc:"The HTTP status sent"`
	Reason string    `json:"reason" table:""`
	Count  int64     `json:"count" table:""`
	LastAt time.Time `json:"lastAt" table:"LAST"`
}
