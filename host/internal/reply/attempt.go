package reply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/remote"
	"github.com/hookcell/hookcell/host/internal/text"
)

// clockSkew is how far the provider's clock may be behind ours.
const clockSkew = time.Hour

// attempt is one try at bringing the provider up to date with a session.
type attempt struct {
	*Service
	session api.Session
	row     *row
}

func (a *attempt) post(ctx context.Context) error {
	if a.session.Reply.Type == abi.ReplyCallback {
		return a.callBack(ctx)
	}
	status, failure := a.status(ctx)
	if remote.Temporary(failure) || ctx.Err() != nil {
		return errors.Join(failure, ctx.Err())
	}
	err := a.comment(ctx, status)
	if remote.Temporary(err) {
		return err // even a reply that failed for good must be able to say so
	}
	return errors.Join(failure, err)
}

// status makes the review or pull request if one is due, and returns the text
// of the status comment. The text is good even with an error. It never gives a
// reason: those can quote paths and logs, and the thread may be public.
func (a *attempt) status(ctx context.Context) (string, error) {
	current := a.session
	details := "For details, run `hookcell sessions get " + current.ID + "`."
	switch {
	case current.SupersededBy != "":
		return "Stopped: a newer event replaced this one.", nil
	case current.Status == api.SessionRunning:
		return "Working on it.", nil
	case current.Status == api.SessionFailed:
		return "The session failed. " + details, nil
	case current.Status != api.SessionSucceeded:
		return fmt.Sprintf("The session was %s. %s", current.Status, details), nil
	case current.Reply.Type == abi.ReplyComment:
		return a.result(), nil
	case a.row.progress.Outcome.Run == current.Run:
		return a.row.progress.Outcome.Text, nil
	}

	produce, what := a.review, "review"
	if current.Reply.Type == abi.ReplyPullRequest {
		produce, what = a.pullRequest, "pull request"
	}
	made, err := produce(ctx)
	if err != nil {
		return fmt.Sprintf("The %s could not be posted. %s\n\n%s", what, details, a.result()), err
	}
	made.Run = current.Run
	a.row.progress.Outcome = made
	return made.Text, nil
}

// result is the agent's text. An inbox session's comes from outside, so it has
// not been redacted before.
func (a *attempt) result() string {
	if result := a.clean(a.session.Result); strings.TrimSpace(result) != "" {
		return result
	}
	return "The agent finished without a message."
}

func (a *attempt) clean(s string) string { return a.options.Secrets.Redact(text.Printable(s)) }

func (a *attempt) account() (*account.Account, error) {
	if found := a.options.Accounts.Named(a.row.target.Account); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("account %q is no longer in the config", a.row.target.Account)
}

// comment writes the session's one status comment, or rewrites it.
func (a *attempt) comment(ctx context.Context, status string) error {
	thread, known := a.row.target.Thread, &a.row.progress.Comment
	if !thread.Exists() {
		return nil
	}
	author, err := a.account()
	if err != nil {
		return err
	}
	message := account.Message{Key: a.row.key("status"), Text: "**" + a.clean(a.session.Title) + "**\n\n" + status}

	if known.ID == "" && a.row.attempts > 1 {
		if *known, err = author.Find(ctx, thread, message.Key, a.row.createdAt.Add(-clockSkew)); err != nil {
			return err
		}
	}
	if known.ID != "" {
		if err := author.Edit(ctx, thread, known.ID, message); remote.Status(err) != http.StatusNotFound {
			return err
		}
		// Someone deleted it, and an attempt that crashed may have replaced it already.
		*known = account.Posted{}
		return remote.Transient("the status comment was deleted")
	}
	*known, err = author.Post(ctx, thread, message)
	return err
}
