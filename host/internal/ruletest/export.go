package ruletest

import (
	"fmt"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/yamljson"
)

// Export returns a file with one case, which expects of a delivery what the
// rule's rerun did. The caller saves the payload as payloadFile.
func Export(delivery api.Delivery, rule api.RuleExplanation, payloadFile string) (File, error) {
	if rule.Rerun == nil {
		return File{}, fmt.Errorf("rule %q cannot be run on delivery %s: %s", rule.RuleID, delivery.ID, rule.Note)
	}
	c := Case{
		Name: "delivery " + delivery.ID,
		Kind: delivery.Kind, Source: delivery.Source, DeliveryID: delivery.DeliveryID, ReceivedAt: delivery.ReceivedAt.UnixMilli(),
		Event: delivery.Event, PayloadFile: payloadFile, Config: yamljson.Value(rule.Config),
	}
	if rule.Rerun.Status == api.OutcomeFailed {
		firstLine, _, _ := strings.Cut(rule.Rerun.Reason, "\n") // The rest is a stack trace, which any edit changes.
		c.Expect.Error = &firstLine
		return File{Cases: []Case{c}}, nil
	}
	node, err := yamljson.Value(rule.Rerun.Answer).Node()
	if err != nil {
		return File{}, err
	}
	c.Expect.Answer = *node
	// A refusal for want of a grant does not recur in a test; one for the answer's shape does.
	if _, err := answer.Parse(rule.Rerun.Answer); err != nil {
		c.Expect = Expectation{Error: new(err.Error())}
	}
	return File{Cases: []Case{c}}, nil
}
