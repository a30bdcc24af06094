package api

import "net/http"

// SessionsRepost tries a failed reply again.
var SessionsRepost = define[SessionRef, Session](Contract{
	Name: "sessions.repost", Summary: "Post a session's failed reply again, without running its agent",
	Path: "/v1/sessions/{id}/repost", Status: http.StatusOK, Scope: ScopeSessionsManage, Agent: true,
})
