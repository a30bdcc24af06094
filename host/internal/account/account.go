// Package account acts at GitHub, GitLab, Gitea and Slack with the host's
// credentials, which no rule or agent ever sees.
package account

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/secret"
)

// Message is Markdown to post. Its text may be hostile and of any length.
type Message struct {
	// Key goes with the message, unseen, so that it can be found again.
	Key  string
	Text string
}

// Posted is something that exists at the provider.
type Posted struct {
	ID string
	// URL is empty on Slack.
	URL string
}

// Commenter keeps comments in a provider's threads.
type Commenter interface {
	Post(context.Context, origin.Thread, Message) (Posted, error)
	// Edit fails with status 404 if the comment was deleted.
	Edit(ctx context.Context, thread origin.Thread, id string, m Message) error
	// Find returns the zero value unless a comment with the key was posted
	// after the given time.
	Find(ctx context.Context, thread origin.Thread, key string, since time.Time) (Posted, error)
}

// Account is one identity at one provider.
type Account struct {
	Name string
	Commenter
	// GitHub is nil for the other providers.
	GitHub *GitHub

	api     *api
	gitUser string
}

// Set is every configured account. It is safe for concurrent use.
type Set struct {
	byName, bySource map[string]*Account
}

// NewSet opens validated accounts and adds their credentials to secrets.
func NewSet(configs []Config, secrets *redact.Secrets) (*Set, error) {
	set := &Set{map[string]*Account{}, map[string]*Account{}}
	for i, c := range configs {
		account, err := open(c, secrets)
		if err != nil {
			return nil, fmt.Errorf("accounts[%d]: %w", i, err)
		}
		set.byName[c.Name] = account
		for _, source := range c.Sources {
			set.bySource[source] = account
		}
	}
	return set, nil
}

func open(c Config, secrets *redact.Secrets) (*Account, error) {
	base := strings.TrimSuffix(cmp.Or(c.URL, defaultURLs[c.Kind]), "/")
	calls := &api{client: remote.New(base, nil), header: http.Header{}}
	if c.AppID != 0 {
		app, err := newApp(base, c, secrets)
		if err != nil {
			return nil, err
		}
		calls.tokens = app
	} else {
		source := secret.New(c.TokenEnv, c.TokenFile)
		secrets.Watch(source.Values)
		calls.tokens = fixedToken{source, c}
	}

	account := &Account{Name: c.Name, api: calls, gitUser: "oauth2"}
	switch c.Kind {
	case "github":
		calls.header = http.Header{"Accept": {"application/vnd.github+json"}, "X-Github-Api-Version": {"2022-11-28"}}
		account.Commenter, account.GitHub, account.gitUser = issueComments{calls}, &GitHub{calls}, "x-access-token"
	case "gitea":
		account.Commenter = issueComments{calls}
	case "gitlab":
		account.Commenter = notes{calls, strings.TrimSuffix(base, "/api/v4")}
	case "slack":
		account.Commenter = slack{calls}
	}
	return account, nil
}

// Named returns nil if there is no such account.
func (s *Set) Named(name string) *Account { return s.byName[name] }

// Answering returns the account that lists the source, or an error with the remedy.
func (s *Set) Answering(source string) (*Account, error) {
	if account := s.bySource[source]; account != nil {
		return account, nil
	}
	return nil, fmt.Errorf("no account answers source %q: list it under sources in one of the config's accounts", source)
}

// Credential is what git presents for a repository that names an account.
func (s *Set) Credential(ctx context.Context, r checkout.Repository) (checkout.Credential, error) {
	account := s.byName[r.Account]
	token, err := account.api.tokens.token(ctx, r.Name)
	return checkout.Credential{Username: account.gitUser, Password: token}, err
}
