package account

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/host/internal/markdown"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/secret"
)

const (
	// maxBodyBytes keeps a body and its marker under GitHub's 65,536 characters.
	maxBodyBytes = 65000
	maxPages     = 100
)

type tokens interface {
	token(ctx context.Context, repository string) (string, error)
	// discard drops a token that was refused, and reports whether the next will differ.
	discard(repository string) bool
}

type fixedToken struct {
	source *secret.Source
	config Config
}

func (f fixedToken) token(context.Context, string) (string, error) {
	if token := strings.TrimSpace(f.source.First()); token != "" {
		return token, nil
	}
	return "", fmt.Errorf("account %q has no token in %s", f.config.Name, cmp.Or(f.config.TokenFile, "$"+f.config.TokenEnv))
}

func (fixedToken) discard(string) bool { return false }

// api is a client that signs in for the repository each call is about.
type api struct {
	client *remote.Client
	header http.Header
	tokens tokens
}

type object = map[string]any

func (a *api) do(ctx context.Context, repository string, call remote.Call) (http.Header, error) {
	token, err := a.tokens.token(ctx, repository)
	if err != nil {
		return nil, err
	}
	call.Header = a.header.Clone()
	call.Header.Set("Authorization", "Bearer "+token)
	header, err := a.client.Do(ctx, call)
	if remote.Status(err) == http.StatusUnauthorized && a.tokens.discard(repository) {
		return nil, remote.Transient("%v", err)
	}
	return header, err
}

func (a *api) call(ctx context.Context, repository, method, path string, in, out any) error {
	_, err := a.do(ctx, repository, remote.Call{Method: method, Path: path, In: in, Out: out})
	return err
}

// entry is a comment, a note, a review or a pull request.
type entry struct {
	ID   int64  `json:"id"`
	URL  string `json:"html_url"`
	Body string `json:"body"`
}

func (e entry) posted() Posted { return Posted{strconv.FormatInt(e.ID, 10), e.URL} }

func (a *api) create(ctx context.Context, repository, path string, in object) (Posted, error) {
	var created entry
	if err := a.call(ctx, repository, http.MethodPost, path, in, &created); err != nil {
		return Posted{}, err
	}
	return created.posted(), nil
}

// findMarked pages through a list for the first entry with the key's marker.
func (a *api) findMarked(ctx context.Context, repository, path string, query url.Values, key string) (Posted, error) {
	query.Set("per_page", "100")
	for page := 1; page <= maxPages; page++ {
		query.Set("page", strconv.Itoa(page))
		var entries []entry
		header, err := a.do(ctx, repository, remote.Call{Method: http.MethodGet, Path: path + "?" + query.Encode(), Out: &entries})
		if err != nil {
			return Posted{}, err
		}
		for _, e := range entries {
			if strings.HasPrefix(e.Body, origin.Marker(key)) {
				return e.posted(), nil
			}
		}
		if !strings.Contains(header.Get("Link"), `rel="next"`) {
			return Posted{}, nil
		}
	}
	return Posted{}, errTooManyPages
}

var errTooManyPages = fmt.Errorf("cannot tell whether the reply was already posted: the thread has over %d pages", maxPages)

func (m Message) body() string {
	return origin.Marker(m.Key) + "\n\n" + markdown.Safe(m.Text, maxBodyBytes)
}
