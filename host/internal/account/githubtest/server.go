// Package githubtest is a GitHub on loopback with one repository. With the build
// tag "tools" it serves git too, and holds every exchange against GitHub's
// published OpenAPI description.
package githubtest

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// Repository is the one repository.
	Repository = "acme/api"
	// Token is a personal access token that the server accepts.
	Token = "ghp_personal-access-token"

	apiRoot = "/api/v3"
)

// Exchange is one API request with its answer.
type Exchange struct {
	Method   string          `json:"method"`
	URL      string          `json:"url"`
	Request  json.RawMessage `json:"request,omitempty"`
	Status   int             `json:"status"`
	Response json.RawMessage `json:"response,omitempty"`
	At       time.Time       `json:"-"`
}

// Fault is a way for one request to fail.
type Fault struct {
	Status  int
	Message string
	Header  http.Header
	// AfterSuccess lets the request take effect first.
	AfterSuccess bool
}

// Faults that GitHub is known for.
var (
	BadGatewayAfterSuccess = Fault{Status: http.StatusBadGateway, Message: "Server Error", AfterSuccess: true}
	Unprocessable          = Fault{Status: http.StatusUnprocessableEntity, Message: "Line could not be resolved"}
	Forbidden              = Fault{Status: http.StatusForbidden, Message: "Resource not accessible by integration"}
)

// RateLimited is the answer once the hourly allowance is spent.
func RateLimited(until time.Time) Fault {
	return Fault{Status: http.StatusForbidden, Message: "API rate limit exceeded", Header: http.Header{
		"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(until.Unix(), 10)},
	}}
}

// Server is safe for concurrent use.
type Server struct {
	// URL is the root of the API, as on GitHub Enterprise Server.
	URL string

	site      string
	routes    *http.ServeMux
	git       http.Handler
	mu        sync.Mutex
	state     State
	faults    map[string][]Fault
	exchanges []Exchange
	tokens    map[string]bool
	appKey    *rsa.PublicKey
}

// checkExchanges is set by the build tag "tools".
var checkExchanges func(testing.TB, []Exchange)

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{faults: map[string][]Fault{}, tokens: map[string]bool{Token: true}, git: http.NotFoundHandler()}
	s.routes = s.newRoutes()
	server := httptest.NewServer(s)
	s.site, s.URL = server.URL, server.URL+apiRoot
	t.Cleanup(func() {
		server.Close()
		if checkExchanges != nil {
			checkExchanges(t, s.exchanges)
		}
	})
	return s
}

// Fail makes the next requests fail that have the method and whose path has the
// suffix, as in "POST /reviews".
func (s *Server) Fail(request string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[request] = append(s.faults[request], faults...)
}

// Update changes what the repository holds.
func (s *Server) Update(change func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
}

// State returns what has been posted so far.
func (s *Server) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.state
	state.Comments = slices.Clone(state.Comments)
	return state
}

// Exchanges returns the API requests so far that match, as for [Server.Fail].
// The empty string matches all.
func (s *Server) Exchanges(request string) []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.exchanges), func(e Exchange) bool { return request != "" && !e.matches(request) })
}

func (e Exchange) matches(request string) bool {
	method, suffix, _ := strings.Cut(request, " ")
	path, _, _ := strings.Cut(e.URL, "?")
	return e.Method == method && strings.HasSuffix(path, suffix)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address, isAPI := strings.CutPrefix(r.RequestURI, apiRoot)
	if !isAPI {
		s.git.ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	exchange := Exchange{Method: r.Method, URL: address, Request: body, At: time.Now()}

	s.mu.Lock()
	defer s.mu.Unlock()
	answer, fault := httptest.NewRecorder(), s.nextFault(exchange)
	if !s.authentic(r) {
		fault = &Fault{Status: http.StatusUnauthorized, Message: "Bad credentials"}
	}
	if fault == nil || fault.AfterSuccess {
		http.StripPrefix(apiRoot, s.routes).ServeHTTP(answer, r)
	}
	if fault != nil {
		answer = httptest.NewRecorder()
		maps.Copy(answer.Header(), fault.Header)
		refuse(answer, fault.Status, cmp.Or(fault.Message, http.StatusText(fault.Status)))
	}
	if exchange.Status = answer.Code; answer.Code < http.StatusMultipleChoices {
		exchange.Response = answer.Body.Bytes()
	}
	s.exchanges = append(s.exchanges, exchange)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

func (s *Server) nextFault(e Exchange) *Fault {
	for request, faults := range s.faults {
		if len(faults) > 0 && e.matches(request) {
			s.faults[request] = faults[1:]
			return &faults[0]
		}
	}
	return nil
}

type object = map[string]any

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	respond(w, status, object{"message": message})
}
