package rest

import (
	"net/http"
	"strconv"

	"github.com/hookcell/hookcell/host/api"
)

// WriteError answers with problem details.
func WriteError(w http.ResponseWriter, problem *api.Error) {
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="hookcell"`)
	}
	write(w, problem.Status, "application/problem+json", encodeProblem(problem))
}

func encodeProblem(problem *api.Error) []byte {
	encoded, _ := api.Marshal(problem.Problem()) // Strings and a number always encode.
	return encoded
}

// WriteJSON answers with a value that is not an operation's output.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	encoded, err := api.Marshal(value)
	if err != nil {
		WriteError(w, api.ErrInternal)
		return
	}
	write(w, status, "application/json", encoded)
}

// write ignores errors, which mean that nobody is left to tell.
func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	if len(body) == 0 {
		body = []byte("null")
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(body)
	_, _ = w.Write([]byte{'\n'})
}
