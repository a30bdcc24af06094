package agent

import (
	"fmt"

	"github.com/coder/acp-go-sdk"
)

// maxCount keeps an absurd report from overflowing the budgets it is added to.
const maxCount = 1 << 40

// meter collects usage from the several places where agents report it.
type meter struct {
	// contexts sums the size of the context after each model request, which is
	// about what the request was billed for.
	contexts, lastContext int64
	// Cost is reported for the whole session, earlier runs included.
	earlierUSD, sessionUSD float64
}

func (m *meter) observe(update *acp.SessionUsageUpdate) {
	if update.Used != m.lastContext {
		m.contexts, m.lastContext = count(m.contexts+count(update.Used)), update.Used
	}
	if cost := update.Cost; cost != nil && cost.Currency == "USD" {
		m.sessionUSD = min(max(cost.Amount, m.sessionUSD), maxCount)
	}
}

func (m *meter) total(response acp.PromptResponse) Usage {
	usage := Usage{TotalTokens: m.contexts, CostUSD: m.sessionUSD - m.earlierUSD}
	var quota struct {
		Tokens struct {
			Input  int64 `json:"input_tokens"`
			Output int64 `json:"output_tokens"`
		} `json:"token_count"`
	}
	if reported := response.Usage; reported != nil {
		usage.InputTokens, usage.OutputTokens = count(reported.InputTokens), count(reported.OutputTokens)
		usage.TotalTokens = count(reported.TotalTokens)
	} else if response.Meta.Get("quota", &quota) == nil { // Gemini
		usage.InputTokens, usage.OutputTokens = count(quota.Tokens.Input), count(quota.Tokens.Output)
	}
	usage.TotalTokens = max(usage.TotalTokens, usage.InputTokens+usage.OutputTokens)
	return usage
}

func count(reported int64) int64 { return min(max(reported, 0), maxCount) }

func (u Usage) String() string {
	line := fmt.Sprintf("%d tokens", u.TotalTokens)
	if u.InputTokens+u.OutputTokens > 0 {
		line += fmt.Sprintf(" (%d in, %d out)", u.InputTokens, u.OutputTokens)
	}
	if u.CostUSD > 0 {
		line += fmt.Sprintf(", $%.4f", u.CostUSD)
	}
	return line
}
