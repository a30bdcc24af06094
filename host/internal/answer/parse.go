// Package answer checks what a rule answered: first its shape, then whether
// the host's config and the rule's grants allow it. It uses no database, so a
// rule under test is judged exactly as a live one is.
package answer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/checkout"
)

// Limits on the text of an answer, in bytes.
const (
	MaxPromptBytes = 1 << 20
	maxPathBytes   = 1024
	maxNameBytes   = 256
)

const maxSafeInteger = 1<<53 - 1

var errShape = errors.New("webhook rule result must be null or a Session request object")

// Parse checks the shape of a rule's answer. It returns nil for an empty or
// null answer. An optional field that is null counts as absent.
func Parse(raw []byte) (*abi.SessionRequest, error) {
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		return nil, nil
	}
	top := object{err: new(error)}
	if json.Unmarshal(raw, &top.fields) != nil {
		return nil, errShape
	}

	var r abi.SessionRequest
	if !top.has("checkout") || top.has("workspacePath") {
		r.WorkspacePath = top.name("workspacePath", maxPathBytes)
		if !filepath.IsAbs(r.WorkspacePath) {
			top.fail("workspacePath", "must be absolute, got "+quote(r.WorkspacePath))
		}
	}
	r.Title = top.text("title", MaxPromptBytes)
	r.Prompt = top.text("prompt", MaxPromptBytes)
	r.AgentPreset = top.name("agentPreset", maxNameBytes)
	r.PermissionPreset = top.name("permissionPreset", maxNameBytes)
	r.Model = child(top, "model", parseModel)
	r.Concurrency = child(top, "concurrency", parseConcurrency)
	r.Checkout = child(top, "checkout", parseCheckout)
	r.Reply = child(top, "reply", parseReply)
	top.only("workspacePath", "title", "prompt", "agentPreset", "permissionPreset", "model", "concurrency", "checkout", "reply")
	if r.Reply != nil && r.Reply.Type == abi.ReplyPullRequest && r.Checkout == nil {
		top.fail("checkout", "is required for a pull-request reply")
	}
	if *top.err != nil {
		return nil, *top.err
	}
	return &r, nil
}

func parseModel(o object) abi.Model {
	m := abi.Model{Provider: o.name("provider", maxNameBytes), Model: o.name("model", maxNameBytes)}
	if o.has("maxTokens") {
		n, err := strconv.ParseFloat(string(o.fields["maxTokens"]), 64)
		if err != nil || n < 1 || n > maxSafeInteger || n != float64(int64(n)) {
			o.fail("maxTokens", "must be a positive safe integer")
		}
		m.MaxTokens = int64(n)
	}
	o.only("provider", "model", "maxTokens")
	return m
}

func parseConcurrency(o object) abi.Concurrency {
	c := abi.Concurrency{Key: o.name("key", maxPathBytes), Mode: abi.ModeQueue}
	if o.has("mode") {
		c.Mode = o.oneOf("mode", abi.ModeQueue, abi.ModeSupersede, abi.ModeSkip)
	}
	c.Debounce = o.duration("debounce")
	c.Cooldown = o.duration("cooldown")
	o.only("key", "mode", "debounce", "cooldown")
	return c
}

func parseCheckout(o object) abi.Checkout {
	c := abi.Checkout{
		Repository: o.name("repository", maxNameBytes),
		SHA:        o.name("sha", maxNameBytes),
		Ref:        o.optionalName("ref"),
		Base:       o.optionalName("base"),
	}
	if err := checkout.Check(c); err != nil {
		o.failWith(err)
	}
	o.only("repository", "sha", "ref", "base")
	return c
}

func parseReply(o object) abi.Reply {
	r := abi.Reply{
		Type:        o.oneOf("type", abi.ReplyComment, abi.ReplyReview, abi.ReplyPullRequest, abi.ReplyCallback),
		Destination: o.optionalName("destination"),
	}
	o.only("type", "destination")
	switch {
	case r.Type == abi.ReplyCallback && r.Destination == "":
		o.fail("destination", "is required for a callback")
	case r.Type == abi.ReplyReview && r.Destination != "":
		o.fail("destination", "must be absent for a review, which goes to the delivery's pull request")
	}
	return r
}

// quote makes a rule's text safe and short enough for an error message.
func quote(s string) string { return fmt.Sprintf("%.200q", s) }

func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
