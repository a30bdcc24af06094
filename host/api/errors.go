package api

import (
	"fmt"
	"net/http"
)

// Error is a declared failure. Over HTTP it is an RFC 9457 problem; people read
// Title and Detail, and agents act on Code and Suggestion.
type Error struct {
	Code       string `json:"code" doc:"Stable name of the failure"`
	Status     int    `json:"status" doc:"HTTP status"`
	Title      string `json:"title" doc:"What kind of failure this is"`
	Detail     string `json:"detail,omitempty" doc:"The cause in this case"`
	Suggestion string `json:"suggestion,omitempty" doc:"What to do about it"`
	RequestID  string `json:"requestId,omitempty" doc:"Finds the call in the server's log"`
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return e.Title
	}
	return e.Detail
}

// Is matches errors by code, so errors.Is(err, ErrNotFound) holds for any detail.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// With returns a copy of e that names the cause. The caller will read it.
func (e *Error) With(format string, args ...any) *Error {
	detailed := *e
	detailed.Detail = fmt.Sprintf(format, args...)
	return &detailed
}

// Suggest returns a copy of e with a remedy that fits the case.
func (e *Error) Suggest(format string, args ...any) *Error {
	helpful := *e
	helpful.Suggestion = fmt.Sprintf(format, args...)
	return &helpful
}

// Problem is an [Error] as RFC 9457 problem details.
type Problem struct {
	Type string `json:"type" doc:"The code as a URI"`
	Error
}

// Problem returns e as it travels over HTTP.
func (e *Error) Problem() Problem { return Problem{"urn:hookcell:error:" + e.Code, *e} }

// The errors that any operation may return.
var (
	ErrInvalid = &Error{
		Code: "invalid_input", Status: http.StatusBadRequest,
		Title: "The input is not valid.", Suggestion: "Correct the input and try again.",
	}
	ErrUnauthenticated = &Error{
		Code: "unauthenticated", Status: http.StatusUnauthorized,
		Title: "A valid token is required.", Suggestion: "Use a token that has not expired or been revoked.",
	}
	ErrForbidden = &Error{
		Code: "forbidden", Status: http.StatusForbidden,
		Title: "The token does not allow this.", Suggestion: "Ask an operator for a token with that scope.",
	}
	ErrNotFound = &Error{
		Code: "not_found", Status: http.StatusNotFound,
		Title: "There is no such thing.", Suggestion: "List what exists and check the id.",
	}
	ErrConflict = &Error{
		Code: "conflict", Status: http.StatusConflict,
		Title: "The current state does not allow this.", Suggestion: "Read the current state before trying again.",
	}
	ErrTooLarge = &Error{
		Code: "too_large", Status: http.StatusRequestEntityTooLarge,
		Title: "The input is too large.", Suggestion: "Send less.",
	}
	ErrInternal = &Error{
		Code: "internal", Status: http.StatusInternalServerError,
		Title: "The server failed.", Suggestion: "Give the request id to an operator, who can find the cause in the log.",
	}
	ErrUnavailable = &Error{
		Code: "unavailable", Status: http.StatusServiceUnavailable,
		Title: "The server cannot do this now.", Suggestion: "Try again shortly.",
	}
)

// ErrUnconfirmed is how the CLI and MCP refuse a destructive operation that
// was not confirmed.
var ErrUnconfirmed = &Error{
	Code: "confirmation_required", Status: http.StatusBadRequest,
	Title: "This cannot be undone, and was not confirmed.", Suggestion: "Ask the user, then call again with confirm set to true.",
}

// The errors of a call that carries an idempotency key.
var (
	ErrKeyInProgress = &Error{
		Code: "idempotency_in_progress", Status: http.StatusConflict,
		Title: "A call with this idempotency key is still running.", Suggestion: "Wait, then repeat the call with the same key.",
	}
	ErrKeyReused = &Error{
		Code: "idempotency_key_reused", Status: http.StatusConflict,
		Title: "This idempotency key was used with another input.", Suggestion: "Use a new key for a new call.",
	}
	ErrNotReplayable = &Error{
		Code: "idempotency_not_replayable", Status: http.StatusConflict,
		Title:      "The call succeeded before, and its result held a secret that was not kept.",
		Suggestion: "If the secret was lost, revoke it and repeat the call with a new key.",
	}
	ErrResultNotStored = &Error{
		Code: "idempotency_not_stored", Status: http.StatusServiceUnavailable,
		Title:      "The call succeeded, but its result could not be stored.",
		Suggestion: "Do not repeat it with a new key. Read the current state instead.",
	}
)

// CommonErrors need no declaration in a contract.
var CommonErrors = []*Error{
	ErrInvalid, ErrUnauthenticated, ErrForbidden, ErrNotFound, ErrConflict, ErrTooLarge, ErrInternal, ErrUnavailable,
}

// IdempotencyErrors can come from any operation that is not read-only.
var IdempotencyErrors = []*Error{ErrKeyInProgress, ErrKeyReused, ErrNotReplayable, ErrResultNotStored}
