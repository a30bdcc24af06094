package agent

import (
	"fmt"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// selectModel applies through session options whatever the agent's ready-made
// settings have not. Another model than the granted one fails the run; an
// effort or a cap that the agent lacks is a notice.
func (c *conversation) selectModel(options []acp.SessionConfigOption) error {
	wanted := c.settings.unapplied
	if wanted.Model != "" {
		var err error
		options, err = c.setOption(options, acp.SessionConfigOptionCategoryModel, wanted.Provider+"/"+wanted.Model, wanted.Model)
		if err != nil {
			return fmt.Errorf("the agent cannot use the model %s: %w", wanted.Model, err)
		}
	}
	if wanted.ReasoningEffort != "" {
		if _, err := c.setOption(options, acp.SessionConfigOptionCategoryThoughtLevel, wanted.ReasoningEffort); err != nil {
			c.log.notice("reasoningEffort %s is not applied: %v", wanted.ReasoningEffort, err)
		}
	}
	if wanted.MaxTokens != 0 {
		c.log.notice("maxTokens %d is not applied: the agent has no such setting", wanted.MaxTokens)
	}
	return nil
}

// setOption selects the first of the spellings that the option offers, and
// returns the options as they are afterwards.
func (c *conversation) setOption(options []acp.SessionConfigOption, category acp.SessionConfigOptionCategory, spellings ...string) ([]acp.SessionConfigOption, error) {
	option := findOption(options, category)
	if option == nil {
		return nil, fmt.Errorf("it has no %s option", category)
	}
	offered := offeredValues(option)
	for _, spelling := range spellings {
		for _, value := range offered {
			if value != spelling {
				continue
			}
			var changed acp.SetSessionConfigOptionResponse
			err := c.peer.call(acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionRequest{
				ValueId: &acp.SetSessionConfigOptionValueId{SessionId: c.session, ConfigId: option.Id, Value: acp.SessionConfigValueId(value)},
			}, &changed)
			if now := findOption(changed.ConfigOptions, category); err == nil && now != nil && string(now.CurrentValue) != value {
				err = fmt.Errorf("it chose %s instead", now.CurrentValue)
			}
			return changed.ConfigOptions, err
		}
	}
	return nil, fmt.Errorf("it offers only %s", strings.Join(offered, ", "))
}

func findOption(options []acp.SessionConfigOption, category acp.SessionConfigOptionCategory) *acp.SessionConfigOptionSelect {
	for _, option := range options {
		if s := option.Select; s != nil && (s.Category != nil && *s.Category == category || string(s.Id) == string(category)) {
			return s
		}
	}
	return nil
}

func offeredValues(option *acp.SessionConfigOptionSelect) []string {
	var choices []acp.SessionConfigSelectOption
	if option.Options.Ungrouped != nil {
		choices = *option.Options.Ungrouped
	}
	if option.Options.Grouped != nil {
		for _, group := range *option.Options.Grouped {
			choices = append(choices, group.Options...)
		}
	}
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = string(choice.Value)
	}
	return values
}
