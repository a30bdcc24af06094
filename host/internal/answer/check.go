package answer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

const maxTitleBytes = 80

// Permissions lists the permission presets from least to most.
var Permissions = []string{abi.PermissionReadOnly, abi.PermissionWorkspaceWrite, abi.PermissionFullAccess}

// Checker judges requests against the host's config. It is safe for concurrent
// use as long as its fields are left alone.
type Checker struct {
	// Inbox has every agent preset by name, and is true for those of type inbox.
	Inbox map[string]bool
	// Roots are the directories under which a workspace needs no grant.
	Roots []string
	// DefaultModel is the zero value when the agent chooses.
	DefaultModel api.Model
	// Repositories and Destinations are the configured names.
	Repositories []string
	Destinations []string
}

// Plan is a request that passed every check, with what the host made of it.
type Plan struct {
	Request *abi.SessionRequest
	// Title is the request's title, made safe to show.
	Title string
	// Workspace is a real path. It is empty for a checkout, whose directory
	// belongs to the session.
	Workspace string
	// Inbox is set when the session waits for a claim.
	Inbox bool
	// Model is nil when the agent chooses.
	Model *api.Model
}

// Check resolves a parsed request's presets, then checks its grants, workspace
// and title. The text of an error is meant for the rule's operator.
func (c *Checker) Check(ruleID string, grants api.Grants, r *abi.SessionRequest) (*Plan, error) {
	if err := c.checkNames(r); err != nil {
		return nil, err
	}
	plan := &Plan{Request: r, Inbox: c.Inbox[r.AgentPreset], Model: c.model(r.Model)}
	var unusable error
	if r.Checkout == nil {
		plan.Workspace, unusable = realDirectory(r.WorkspacePath)
	}
	if missing := c.missingGrants(grants, plan); len(missing) > 0 {
		return nil, notGranted(ruleID, missing)
	}
	if unusable != nil {
		return nil, fmt.Errorf("workspace %s %w", quote(r.WorkspacePath), unusable)
	}
	var err error
	if plan.Title, err = Title(r.Title); err != nil {
		return nil, err
	}
	return plan, nil
}

// Title makes a request's title one short line that is safe to show.
func Title(raw string) (string, error) {
	title := text.Line(raw, maxTitleBytes)
	if title == "" {
		return "", errors.New("session title must contain visible characters")
	}
	return title, nil
}

func (c *Checker) checkNames(r *abi.SessionRequest) error {
	unknown := func(what, name string, known []string) error {
		return fmt.Errorf("unknown %s %s (known: %s)", what, quote(name), list(known))
	}
	if !slices.Contains(Permissions, r.PermissionPreset) {
		return unknown("permission preset", r.PermissionPreset, Permissions)
	}
	if _, ok := c.Inbox[r.AgentPreset]; !ok {
		return unknown("agent preset", r.AgentPreset, slices.Sorted(maps.Keys(c.Inbox)))
	}
	if r.Checkout != nil && !slices.Contains(c.Repositories, r.Checkout.Repository) {
		return unknown("repository", r.Checkout.Repository, c.Repositories)
	}
	if r.Reply != nil && r.Reply.Destination != "" && !slices.Contains(c.Destinations, r.Reply.Destination) {
		return unknown("reply destination", r.Reply.Destination, c.Destinations)
	}
	return nil
}

// model copies the default, or takes an explicit choice with no effort inherited.
func (c *Checker) model(m *abi.Model) *api.Model {
	switch {
	case m != nil:
		return &api.Model{Provider: m.Provider, Model: m.Model, MaxTokens: m.MaxTokens}
	case c.DefaultModel != api.Model{}:
		return new(c.DefaultModel)
	}
	return nil
}

// grant is one flag of `hookcell rules grant`, with its value.
type grant struct{ flag, value string }

func (c *Checker) missingGrants(g api.Grants, p *Plan) (missing []grant) {
	r := p.Request
	need := func(granted bool, flag, value string) {
		if !granted {
			missing = append(missing, grant{flag, value})
		}
	}
	level := slices.Index(Permissions, r.PermissionPreset)
	covers := func(preset string) bool { return slices.Index(Permissions, preset) >= level }
	need(level == 0 || slices.ContainsFunc(g.Permissions, covers), "permission", r.PermissionPreset)
	need(p.Inbox || slices.Contains(g.Agents, r.AgentPreset), "agent", r.AgentPreset)
	if m := r.Model; m != nil {
		name := m.Provider + "/" + m.Model
		isDefault := m.Provider == c.DefaultModel.Provider && m.Model == c.DefaultModel.Model
		need(isDefault || slices.Contains(g.Models, name) || slices.Contains(g.Models, m.Model), "model", name)
	}
	if r.Checkout != nil {
		need(slices.Contains(g.Repositories, r.Checkout.Repository), "repository", r.Checkout.Repository)
	} else {
		need(p.Inbox && within(p.Workspace, c.Roots) || within(p.Workspace, g.Workspaces), "workspace", p.Workspace)
	}
	if reply := r.Reply; reply != nil {
		// A granted destination takes text; pushing a branch always needs its own grant.
		toOrigin := reply.Destination == ""
		need(!toOrigin && reply.Type != abi.ReplyPullRequest || slices.Contains(g.Replies, reply.Type), "reply", reply.Type)
		need(toOrigin || slices.Contains(g.Destinations, reply.Destination), "destination", reply.Destination)
	}
	return missing
}

// notGranted names everything that is missing, so that one command mends it.
func notGranted(ruleID string, missing []grant) error {
	var asked []string
	command := "hookcell rules grant " + shellWord(ruleID)
	for _, g := range missing {
		asked = append(asked, g.flag+" "+quote(g.value))
		command += " --" + g.flag + " " + shellWord(g.value)
	}
	return fmt.Errorf("rule %s is not granted %s; to allow it, run: %s", quote(ruleID), list(asked), command)
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// shellWord quotes a rule's text, since operators paste the command it is in.
func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(text.Printable(s), "'", `'\''`) + "'"
}
