package reply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/markdown"
	"github.com/hookcell/hookcell/host/internal/origin"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/session"
)

// maxListed bounds the withheld files that a description names.
const maxListed = 20

// pullRequest pushes the agent's changes and proposes them, unless an earlier
// attempt did. Each run has a branch of its own, so no push is ever forced.
func (a *attempt) pullRequest(ctx context.Context) (outcome, error) {
	github, err := a.pushesTo(a.session.Checkout)
	if err != nil {
		return outcome{}, err
	}
	repository, title := a.session.Checkout.Repository, a.clean(a.session.Title)
	// A session's id starts with the time, and only its end is random.
	branch := fmt.Sprintf("%s%s-%d", origin.BranchPrefix, a.session.ID[strings.LastIndex(a.session.ID, "-")+1:], a.session.Run)

	pushed, err := a.options.Checkouts.Push(ctx, a.session.ID, checkout.Change{
		Branch: branch, Message: markdown.Title(title), AuthorName: "hookcell", AuthorEmail: "hookcell@hookcell.invalid",
		Confirm: func() error { return a.confirmRun(ctx) },
	})
	switch {
	case errors.Is(err, checkout.ErrNoChanges):
		return outcome{Text: "There is no pull request, because the agent changed no file that may be pushed.\n\n" + a.result()}, nil
	case errors.Is(err, checkout.ErrRefused), errors.Is(err, checkout.ErrNoCopy), remote.Temporary(err):
		return outcome{}, err
	case err != nil:
		return outcome{}, remote.Transient("%v", err)
	}

	posted, err := github.FindPullRequest(ctx, repository, branch)
	if err == nil && posted.ID == "" {
		description := account.Message{Key: a.row.key("pull request", a.session.Run), Text: a.describe(pushed)}
		posted, err = github.OpenPullRequest(ctx, repository, branch, pushed.Base, title, description)
	}
	return outcome{URL: posted.URL, Text: "Opened " + posted.URL}, err
}

// confirmRun fails once a retry or follow-up has begun, and may have changed the files.
func (a *attempt) confirmRun(ctx context.Context) error {
	now, err := session.Get(ctx, a.options.DB.Read(), a.session.ID)
	if err == nil && now.Run != a.session.Run {
		return errors.New("the session is running again")
	}
	return err
}

func (a *attempt) describe(pushed checkout.Pushed) string {
	var out strings.Builder
	if thread := a.row.target.Thread; thread.Repository == a.session.Checkout.Repository {
		fmt.Fprintf(&out, "Asked for in #%d.\n\n", thread.Number)
	}
	if len(pushed.Withheld) > 0 {
		out.WriteString("The agent also changed files that hookcell does not push:\n\n")
		for _, path := range pushed.Withheld[:min(len(pushed.Withheld), maxListed)] {
			out.WriteString("- " + code(a.clean(path)) + "\n")
		}
		out.WriteString("\n")
	}
	return out.String() + a.result()
}
