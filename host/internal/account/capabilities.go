package account

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/capability"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// Capabilities returns by name what rules can be granted. None reads its request.
func (s *Set) Capabilities() map[string]capability.Func {
	return map[string]capability.Func{"github.permission": offer(s.Permission), "github.head": offer(s.Head)}
}

// offer leaves a delivery pending while GitHub is down or limiting us, so that
// a person's request is not lost to it.
func offer[T any](ask func(context.Context, abi.Delivery) (T, error)) capability.Func {
	return func(ctx context.Context, d abi.Delivery, _ json.RawMessage) (json.RawMessage, error) {
		result, err := ask(ctx, d)
		if remote.Temporary(err) {
			return nil, fmt.Errorf("GitHub is %w: %w", sandbox.ErrUnavailable, err)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

// Permission is the result of the capability github.permission.
type Permission struct {
	User string `json:"user"`
	// Permission is admin, write, read or none. Role may be finer, or custom.
	Permission string `json:"permission"`
	Role       string `json:"role"`
	CanWrite   bool   `json:"canWrite"`
}

// Permission asks what a delivery's sender may do in its repository.
func (s *Set) Permission(ctx context.Context, d abi.Delivery) (Permission, error) {
	github, from, err := s.asking(d)
	if err != nil {
		return Permission{}, err
	}
	if from.Sender == "" {
		return Permission{}, errors.New("the delivery names no sender")
	}
	var level struct {
		Permission string
		Role       string `json:"role_name"`
	}
	err = github.get(ctx, from.Thread.Repository, "/collaborators/"+url.PathEscape(from.Sender)+"/permission", &level)
	if remote.Status(err) == http.StatusNotFound {
		// Either the sender is no user, or the account cannot see the repository,
		// which its operator must hear of.
		level.Permission, err = "none", github.get(ctx, from.Thread.Repository, "", nil)
	}
	if err != nil {
		return Permission{}, err
	}
	return Permission{from.Sender, level.Permission, level.Role, level.Permission == "admin" || level.Permission == "write"}, nil
}

// Head is the result of the capability github.head.
type Head struct {
	SHA    string `json:"sha"`
	Branch string `json:"branch"`
	// The rest is for a pull request. A fork's Branch is in the fork.
	PullRequest bool   `json:"pullRequest"`
	Fork        bool   `json:"fork"`
	Base        string `json:"base,omitempty"`
	State       string `json:"state,omitempty"`
}

// Head asks for the latest commit of a delivery's pull request or, if it has
// none, of its repository's default branch.
func (s *Set) Head(ctx context.Context, d abi.Delivery) (Head, error) {
	github, from, err := s.asking(d)
	if err != nil {
		return Head{}, err
	}
	if !from.Thread.Pull {
		return github.defaultHead(ctx, from.Thread.Repository)
	}
	pull, err := github.pullRequest(ctx, from.Thread)
	if err != nil {
		return Head{}, err
	}
	fork := pull.Head.Repo.FullName == "" || pull.Head.Repo.FullName != pull.Base.Repo.FullName
	return Head{pull.Head.SHA, pull.Head.Ref, true, fork, pull.Base.Ref, pull.State}, nil
}

func (g *GitHub) defaultHead(ctx context.Context, repository string) (Head, error) {
	var about struct {
		DefaultBranch string `json:"default_branch"`
	}
	if err := g.get(ctx, repository, "", &about); err != nil {
		return Head{}, err
	}
	var branch struct{ Commit struct{ SHA string } }
	if err := g.get(ctx, repository, "/branches/"+url.PathEscape(about.DefaultBranch), &branch); err != nil {
		return Head{}, err
	}
	return Head{SHA: branch.Commit.SHA, Branch: about.DefaultBranch}, nil
}

// asking takes all it needs from the delivery, so a rule cannot turn the
// account on another repository.
func (s *Set) asking(d abi.Delivery) (*GitHub, origin.Origin, error) {
	from := origin.Of(d)
	answering, err := s.Answering(d.Source)
	if err != nil {
		return nil, from, err
	}
	if answering.GitHub == nil || from.Thread.Repository == "" {
		return nil, from, errors.New("the delivery is not about a GitHub repository")
	}
	return answering.GitHub, from, nil
}
