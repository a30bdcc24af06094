// Package capability is what a rule can reach through the ABI's call function:
// state of its own, HTTP to listed hosts, and whatever the host adds. Each is
// off until an operator grants it.
package capability

import (
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sandbox"
	"github.com/hookcell/hookcell/host/internal/store"
)

// Func is a capability that the host adds. Its errors are read as those of
// [sandbox.Capabilities] are.
type Func func(ctx context.Context, delivery abi.Delivery, request json.RawMessage) (json.RawMessage, error)

// Service holds the capabilities of one host.
type Service struct {
	state  *state
	web    *web
	logger hclog.Logger
	// binders holds, by name, what makes a capability for one rule.
	binders map[string]func(grantee) Func
}

// grantee is the rule that a capability serves.
type grantee struct {
	ruleID string
	hosts  []string
}

// New returns a service with the state and http capabilities.
func New(db *store.DB, config Config, logger hclog.Logger) (*Service, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	s := &Service{state: &state{db: db, quota: config.State.Quota, now: time.Now}, web: newWeb(config.HTTP), logger: logger}
	s.binders = map[string]func(grantee) Func{
		"state.get":    forRule(s.state.get),
		"state.set":    forRule(s.state.set),
		"state.delete": forRule(s.state.delete),
		"http":         func(g grantee) Func { return typed(s.web.client(g.hosts).do) },
	}
	return s, nil
}

// Add offers another capability, such as "github.permission". Call it before
// the service is in use.
func (s *Service) Add(name string, f Func) {
	s.binders[name] = func(grantee) Func { return f }
}

// covers reports whether a grant is a capability's name or the part before its dot.
func covers(grant, name string) bool {
	family, _, _ := strings.Cut(name, ".")
	return grant == name || grant == family
}

// Granted reports whether a rule with these grants may use a capability.
func Granted(grants []string, name string) bool {
	return slices.ContainsFunc(grants, func(grant string) bool { return covers(grant, name) })
}

// CheckGrants names the first capability or host that cannot be granted.
func (s *Service) CheckGrants(capabilities, hosts []string) error {
	names := slices.Sorted(maps.Keys(s.binders))
	for _, grant := range capabilities {
		if !slices.ContainsFunc(names, func(name string) bool { return covers(grant, name) }) {
			return fmt.Errorf("there is no capability %q; the capabilities are %s", grant, strings.Join(names, ", "))
		}
	}
	var list allowList
	for _, host := range hosts {
		if err := list.add(host); err != nil {
			return err
		}
	}
	return nil
}

// For returns the capabilities of a rule with these grants, or nil if it has
// none. Keep the result for as long as the grants last: it holds connections.
func (s *Service) For(ruleID string, capabilities, hosts []string) sandbox.Capabilities {
	if len(capabilities) == 0 {
		return nil
	}
	granted := map[string]Func{}
	for name, bind := range s.binders {
		if Granted(capabilities, name) {
			granted[name] = bind(grantee{ruleID, hosts})
		}
	}
	return func(ctx context.Context, d *document.Document, name string, request json.RawMessage) (json.RawMessage, error) {
		if f := granted[name]; f != nil {
			return f(ctx, d.Delivery(), request)
		}
		return nil, fmt.Errorf("the capability %q is %w", name, sandbox.ErrNotGranted)
	}
}

// Run removes expired state until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	ticker := time.NewTicker(10 * time.Minute)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := s.state.sweep(ctx); err != nil && ctx.Err() == nil {
				s.logger.Warn("cannot remove expired rule state", "error", err)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// asRulesRead makes JSON mean here what it means to a rule: the last duplicate
// wins, and what is not Unicode becomes U+FFFD.
var asRulesRead = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsonv2.Deterministic(true))

// typed decodes a request strictly, so that a misspelt "ifVersion" is an error
// and not an unconditional write.
func typed[In, Out any](do func(context.Context, In) (Out, error)) Func {
	return func(ctx context.Context, _ abi.Delivery, request json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := jsonv2.Unmarshal(request, &in, asRulesRead, jsonv2.RejectUnknownMembers(true)); err != nil {
			return nil, badRequest(err)
		}
		out, err := do(ctx, in)
		if err != nil {
			return nil, err
		}
		return jsonv2.Marshal(out, asRulesRead)
	}
}

func forRule[In, Out any](do func(ctx context.Context, ruleID string, in In) (Out, error)) func(grantee) Func {
	return func(g grantee) Func {
		return typed(func(ctx context.Context, in In) (Out, error) { return do(ctx, g.ruleID, in) })
	}
}

// badRequest words a decoding error without Go's types.
func badRequest(err error) error {
	semantic, ok := errors.AsType[*jsonv2.SemanticError](err)
	switch {
	case !ok || semantic.JSONPointer == "":
		return errors.New("the request must be a JSON object")
	case errors.Is(err, jsonv2.ErrUnknownName):
		return fmt.Errorf("the request has an unknown field %.80q", semantic.JSONPointer.LastToken())
	}
	return fmt.Errorf("the request has a value of the wrong type at %.80q", semantic.JSONPointer)
}
