package sources

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/adapters"
	"github.com/hookcell/hookcell/adapters/alertmanager"
	"github.com/hookcell/hookcell/adapters/bitbucket"
	"github.com/hookcell/hookcell/adapters/generic"
	"github.com/hookcell/hookcell/adapters/gitea"
	"github.com/hookcell/hookcell/adapters/github"
	"github.com/hookcell/hookcell/adapters/gitlab"
	"github.com/hookcell/hookcell/adapters/jira"
	"github.com/hookcell/hookcell/adapters/linear"
	"github.com/hookcell/hookcell/adapters/pagerduty"
	"github.com/hookcell/hookcell/adapters/sentry"
	"github.com/hookcell/hookcell/adapters/slack"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
	"github.com/hookcell/hookcell/adapters/stripe"
)

type kind struct {
	build func(Config) (adapters.Adapter, error)
	// keys are the optional keys that build reads.
	keys []string
}

var kinds = map[string]kind{
	"alertmanager":      fixed(alertmanager.New),
	"bitbucket":         fixed(bitbucket.New),
	"generic":           {newGeneric, []string{"scheme", "header", "prefix", "encoding", "timestampHeader", "tolerance", "event", "deliveryId"}},
	"gitea":             fixed(gitea.New),
	"github":            fixed(github.New),
	"gitlab":            {newGitLab, []string{"scheme"}},
	"jira":              fixed(jira.New),
	"linear":            {newLinear, []string{"tolerance"}},
	"pagerduty":         fixed(pagerduty.New),
	"sentry":            fixed(sentry.New),
	"slack":             fixed(slack.New),
	"standard-webhooks": fixed(standardwebhooks.New),
	"stripe":            fixed(stripe.New),
}

// Kinds lists the kinds of source in alphabetical order.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// Adapter builds the source's adapter. It reads only the kind and the keys
// that tune it, and refuses those that would have no effect.
func (c Config) Adapter() (adapters.Adapter, error) {
	kind, known := kinds[c.Kind]
	if !known {
		return nil, fmt.Errorf("kind must be one of %s, got %q", strings.Join(Kinds(), ", "), c.Kind)
	}
	given := map[string]bool{
		"scheme": c.Scheme != "", "header": c.Header != "", "prefix": c.Prefix != "", "encoding": c.Encoding != "",
		"timestampHeader": c.TimestampHeader != "", "tolerance": c.Tolerance != 0, "event": c.Event != "", "deliveryId": c.DeliveryID != "",
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(kind.keys, key) {
			return nil, fmt.Errorf("%s does not apply to kind %s", key, c.Kind)
		}
	}
	return kind.build(c)
}

func fixed(build func() adapters.Adapter) kind {
	return kind{build: func(Config) (adapters.Adapter, error) { return build(), nil }}
}

func newLinear(c Config) (adapters.Adapter, error) { return linear.New(c.Tolerance), nil }

func newGitLab(c Config) (adapters.Adapter, error) {
	switch c.Scheme {
	case "", "token":
		return gitlab.New(), nil
	case "hmac":
		return gitlab.NewSigned(), nil
	}
	return nil, fmt.Errorf("scheme must be token or hmac, got %q", c.Scheme)
}

func newGeneric(c Config) (adapters.Adapter, error) {
	return generic.New(generic.Options{
		Scheme: c.Scheme, Header: c.Header, Prefix: c.Prefix, Encoding: c.Encoding,
		TimestampHeader: c.TimestampHeader, Tolerance: c.Tolerance, Event: c.Event, DeliveryID: c.DeliveryID,
	})
}
