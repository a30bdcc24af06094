package reply

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
)

// Limits is the config's limits.threads.
type Limits struct {
	// SessionsPerDay caps the sessions with a reply that one issue, pull request
	// or Slack thread can cause in 24 hours.
	SessionsPerDay int `koanf:"sessionsPerDay"`
}

// DefaultLimits leaves room for a busy pull request, and ends a loop between
// two bots early.
func DefaultLimits() Limits { return Limits{SessionsPerDay: 20} }

// Validate names the key that is wrong.
func (l Limits) Validate() error {
	if l.SessionsPerDay < 1 {
		return errors.New("limits.threads.sessionsPerDay must be at least 1")
	}
	return nil
}

// Destination is one entry of the list destinations: a callback's address, or
// a thread that an account comments in.
type Destination struct {
	Name string `koanf:"name"`

	URL        string `koanf:"url"`
	SecretEnv  string `koanf:"secretEnv"`
	SecretFile string `koanf:"secretFile"`

	Account    string `koanf:"account"`
	Channel    string `koanf:"channel"`
	Repository string `koanf:"repository"`
	Issue      int64  `koanf:"issue"`
}

func (d Destination) thread() origin.Thread {
	return origin.Thread{Repository: d.Repository, Number: d.Issue, Channel: d.Channel}
}

// ValidateDestinations names the first key that is wrong.
func ValidateDestinations(all []Destination, accounts []account.Config) error {
	for i, d := range all {
		err := d.validate(accounts)
		if slices.ContainsFunc(all[:i], func(other Destination) bool { return other.Name == d.Name }) {
			err = fmt.Errorf("name %q is used twice", d.Name)
		}
		if err != nil {
			return fmt.Errorf("destinations[%d]: %w", i, err)
		}
	}
	return nil
}

func (d Destination) validate(accounts []account.Config) error {
	switch {
	case d.Name == "":
		return errors.New("name must not be empty")
	case (d.URL == "") == (d.Account == ""):
		return errors.New("set one of url and account")
	case d.URL != "" && d.thread() != origin.Thread{}:
		return errors.New("channel, repository and issue need account")
	case d.URL != "" && (d.SecretEnv == "") == (d.SecretFile == ""):
		return errors.New("set one of secretEnv and secretFile")
	case d.URL != "":
		return remote.CheckURL(d.URL)
	case d.SecretEnv != "" || d.SecretFile != "":
		return errors.New("secretEnv and secretFile need url")
	}

	at := slices.IndexFunc(accounts, func(a account.Config) bool { return a.Name == d.Account })
	switch {
	case at < 0:
		return fmt.Errorf("account: there is no account %q", d.Account)
	case accounts[at].Kind == "slack":
		if d.Channel == "" || d.Channel[0] == '#' || d.Repository != "" || d.Issue != 0 {
			return errors.New("a Slack destination takes only channel, as an id such as C0123456789")
		}
	case !origin.ValidRepository(d.Repository) || d.Issue < 1 || d.Channel != "":
		return errors.New("a destination on a forge takes repository, such as acme/api, and issue, a number")
	}
	return nil
}
