package directory

import (
	"cmp"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/hookcell/hookcell/host/api"
)

func newCard(identity Identity, baseURL string, offers []api.Offer) *a2a.AgentCard {
	card := &a2a.AgentCard{
		Name: identity.Name, Description: identity.Description, Version: identity.Version,
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(baseURL+A2APath, a2a.TransportProtocolJSONRPC)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes:   []string{"text/plain", "application/json"},
		DefaultOutputModes:  []string{"text/plain"},
		SecuritySchemes: a2a.NamedSecuritySchemes{
			"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "A token from the service's operator"},
		},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {}}},
	}
	if identity.Provider.Organization != "" {
		card.Provider = &a2a.AgentProvider{Org: identity.Provider.Organization, URL: identity.Provider.URL}
	}
	for _, offer := range offers {
		card.Skills = append(card.Skills, a2a.AgentSkill{
			ID: offer.Key, Name: offer.Key, Description: offer.Description, Tags: []string{offer.Key},
			SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {string(api.InvokeScope(offer.Key))}}},
		})
	}
	return card
}

func baseURL(card *a2a.AgentCard) string {
	return strings.TrimSuffix(card.SupportedInterfaces[0].URL, A2APath)
}

// record is a record of the Open Agentic Schema Framework, version 0.8.
type record struct {
	SchemaVersion string              `json:"schema_version"`
	Name          string              `json:"name"`
	Version       string              `json:"version"`
	Description   string              `json:"description"`
	Authors       []string            `json:"authors"`
	CreatedAt     time.Time           `json:"created_at"`
	Skills        []map[string]string `json:"skills"`
	Locators      []map[string]string `json:"locators"`
	Annotations   map[string]string   `json:"annotations"`
}

// newRecord puts entrypoints among the annotations, because a record's skills
// must come from the framework's own taxonomy.
func newRecord(card *a2a.AgentCard, created time.Time) record {
	r := record{
		SchemaVersion: "0.8.0", Name: card.Name, Version: card.Version, Description: card.Description, CreatedAt: created,
		Authors:     []string{cmp.Or(card.Provider, &a2a.AgentProvider{Org: card.Name}).Org},
		Skills:      []map[string]string{{"name": "agent_orchestration/agent_coordination"}},
		Locators:    []map[string]string{{"type": "unspecified", "url": baseURL(card) + cardPath}},
		Annotations: map[string]string{},
	}
	for _, skill := range card.Skills {
		r.Annotations["entrypoint."+skill.ID] = skill.Description
	}
	return r
}
