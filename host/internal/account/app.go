package account

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/text"
)

// tokenMargin is the least life a token has when it is handed out, so that a
// long clone does not outlast it.
const tokenMargin = 15 * time.Minute

// app mints a GitHub App's installation tokens, each for one repository.
type app struct {
	client  *remote.Client
	secrets *redact.Secrets
	minted  sync.Map // repository name → installationToken
}

type installationToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

func newApp(base string, c Config, secrets *redact.Secrets) (*app, error) {
	key, err := text.ReadFile(c.PrivateKeyFile)
	if err != nil {
		return nil, fmt.Errorf("privateKeyFile: %w", err)
	}
	signed, err := ghinstallation.NewAppsTransport(http.DefaultTransport, c.AppID, key)
	if err != nil {
		return nil, fmt.Errorf("privateKeyFile: %w", err)
	}
	secrets.Add(string(key))
	return &app{client: remote.New(base, signed), secrets: secrets}, nil
}

func (a *app) token(ctx context.Context, repository string) (string, error) {
	if cached, ok := a.minted.Load(repository); ok {
		if cached := cached.(installationToken); time.Until(cached.ExpiresAt) > tokenMargin {
			return cached.Token, nil
		}
	}
	var installation struct{ ID int64 }
	_, err := a.client.Do(ctx, remote.Call{Method: http.MethodGet, Path: "/repos/" + repository + "/installation", Out: &installation})
	if remote.Status(err) == http.StatusNotFound {
		return "", fmt.Errorf("the GitHub App is not installed on %s", repository)
	}
	if err != nil {
		return "", err
	}
	var fresh installationToken
	_, err = a.client.Do(ctx, remote.Call{
		Method: http.MethodPost, Path: fmt.Sprintf("/app/installations/%d/access_tokens", installation.ID),
		In: object{"repositories": []string{path.Base(repository)}}, Out: &fresh,
	})
	if err != nil {
		return "", err
	}
	a.secrets.Add(fresh.Token)
	a.minted.Store(repository, fresh)
	return fresh.Token, nil
}

func (a *app) discard(repository string) bool {
	a.minted.Delete(repository)
	return true
}
