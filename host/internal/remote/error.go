package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/hookcell/hookcell/host/internal/text"
)

const (
	// defaultPause is GitHub's advice for a rate limit that names no time.
	defaultPause = time.Minute
	longestPause = time.Hour
	maxTextBytes = 500
)

// Error is a call that did not succeed.
type Error struct {
	// Status is the HTTP status, if there was one.
	Status int
	Text   string
	// Temporary says that the same call may succeed later, from RetryAt on if
	// that is set. It may also have taken effect already.
	Temporary bool
	RetryAt   time.Time
}

func (e *Error) Error() string { return e.Text }

// Transient returns a temporary error.
func Transient(format string, args ...any) *Error {
	return &Error{Text: fmt.Sprintf(format, args...), Temporary: true}
}

// Temporary reports whether err is or wraps a temporary [Error].
func Temporary(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Temporary
}

// Status returns the HTTP status behind err, or zero.
func Status(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}

// GitHub reports its secondary limits as a 403 or a 422, at times in words alone.
var limitWords = regexp.MustCompile(`(?i)rate limit|submitted too quickly`)

func refusal(what string, response *http.Response, body []byte) (_ *Error, rateLimited bool) {
	status, header := response.StatusCode, response.Header
	reason := explanation(body)
	failure := &Error{Status: status, Text: text.Line(fmt.Sprintf("%s: %d %s %s", what, status, http.StatusText(status), reason), maxTextBytes)}

	pause, asked := requestedPause(header)
	rateLimited = status == http.StatusTooManyRequests ||
		status == http.StatusForbidden && (asked || limitWords.MatchString(reason)) ||
		status == http.StatusUnprocessableEntity && limitWords.MatchString(reason)
	if rateLimited && !asked {
		pause = defaultPause
	}
	failure.Temporary = rateLimited || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError
	if failure.Temporary {
		failure.RetryAt = time.Now().Add(min(pause, longestPause))
	}
	return failure, rateLimited
}

func requestedPause(header http.Header) (time.Duration, bool) {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at), true
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Until(time.Unix(reset, 0)), true
	}
	return 0, false
}

// explanation picks the cause out of a JSON error body, whose fields are
// strings at some providers and objects at others.
func explanation(body []byte) string {
	var problem struct{ Message, Error, Errors json.RawMessage }
	_ = json.Unmarshal(body, &problem) // a body of another shape explains nothing
	return fmt.Sprintf("%s %s %s", problem.Message, problem.Error, problem.Errors)
}
