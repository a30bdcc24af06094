package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

// exitStatus is an error that ends the command with that code and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	exitFailed exitStatus = iota + 1
	exitInvalid
	exitDenied
	exitNotFound
	exitConflict
	exitUnavailable
	exitInterrupted exitStatus = 130
)

var exitByHTTPStatus = map[int]exitStatus{
	http.StatusBadRequest: exitInvalid, http.StatusRequestEntityTooLarge: exitInvalid, http.StatusUnprocessableEntity: exitInvalid,
	http.StatusUnauthorized: exitDenied, http.StatusForbidden: exitDenied,
	http.StatusNotFound: exitNotFound, http.StatusGone: exitNotFound,
	http.StatusConflict:        exitConflict,
	http.StatusTooManyRequests: exitUnavailable, http.StatusServiceUnavailable: exitUnavailable,
}

// report prints err on stderr and returns the exit code.
func (a *app) report(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	if status, silent := errors.AsType[exitStatus](err); silent {
		return int(status)
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return int(exitInterrupted)
	}
	problem := asProblem(err)
	if a.json {
		_ = writeJSON(a.stderr, problem) // There is nowhere left to report to.
	} else {
		a.explain(problem)
	}
	return int(cmp.Or(exitByHTTPStatus[problem.Status], exitFailed))
}

func asProblem(err error) *api.Error {
	if problem, declared := errors.AsType[*api.Error](err); declared {
		if problem != err { //nolint:errorlint // A wrapper's text adds the step that failed.
			return problem.With("%v", err)
		}
		return problem
	}
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return api.ErrUnavailable.With("%v", err).Suggest("Start the server with hookcell serve, or set HOOKCELL_URL.")
	}
	return &api.Error{Code: "failed", Title: "The command failed.", Detail: err.Error()}
}

func (a *app) explain(problem *api.Error) {
	message := "hookcell: " + problem.Error() + "\n"
	if problem.Suggestion != "" && problem.Suggestion != api.ErrInvalid.Suggestion {
		message += problem.Suggestion + "\n"
	}
	if errors.Is(problem, api.ErrInternal) {
		message += "Request id: " + problem.RequestID + "\n"
	}
	fmt.Fprint(a.stderr, text.Printable(message))
}
