package origin

import (
	"regexp"
	"strings"
)

// Where GitHub's CI events name their run.
var runs = []string{"/workflow_run", "/workflow_job", "/check_suite", "/check_run/check_suite"}

// fromGitHub reads Gitea's payloads too, which follow GitHub's.
func fromGitHub(event string, p payload) Origin {
	o := Origin{Thread: Thread{Repository: p.repository("/repository/full_name")}, Sender: p.text("/sender/login")}
	switch {
	case p.has("/pull_request"):
		o.Thread.Number, o.Thread.Pull, o.HeadSHA = p.number("/pull_request/number"), true, p.text("/pull_request/head/sha")
		if o.Thread.Number == 0 {
			o.Thread.Number = p.number("/number")
		}
	case p.has("/issue"):
		o.Thread.Number, o.Thread.Pull = p.number("/issue/number"), p.has("/issue/pull_request")
	default:
		for _, run := range runs {
			o.Own = o.Own || ownBranch(p.text(run+"/head_branch"))
			// The list also has pull requests that forks opened from this repository.
			pull := run + "/pull_requests/0"
			if p.has(pull) && p.number(pull+"/base/repo/id") == p.number("/repository/id") {
				o.Thread.Number, o.Thread.Pull, o.HeadSHA = p.number(pull+"/number"), true, p.text(run+"/head_sha")
			}
		}
	}

	switch event {
	case "push", "create":
		o.Own = ownBranch(p.text("/ref")) && (event == "create" || p.has("/created"))
	case "status":
		o.Own = ownBranch(p.text("/branches/0/name"))
	case "pull_request":
		// A fork could give its branch any name to slip past a review.
		o.Own = p.text("/action") == "opened" && ownBranch(p.text("/pull_request/head/ref")) &&
			p.text("/pull_request/head/repo/full_name") == o.Thread.Repository
	default:
		o.Own = o.Own || p.marked("/comment/body", "/review/body")
	}
	return o
}

func ownBranch(ref string) bool {
	return strings.HasPrefix(strings.TrimPrefix(ref, "refs/heads/"), BranchPrefix)
}

func fromGitLab(_ string, p payload) Origin {
	thread := Thread{Repository: p.repository("/project/path_with_namespace")}
	kind := p.text("/object_kind")
	switch {
	case kind == "merge_request" || kind == "issue":
		thread.Number, thread.Pull = p.number("/object_attributes/iid"), kind == "merge_request"
	case p.has("/merge_request"):
		thread.Number, thread.Pull = p.number("/merge_request/iid"), true
	default:
		thread.Number = p.number("/issue/iid")
	}
	thread.Internal = kind == "note" && (p.has("/object_attributes/internal") || p.text("/event_type") == "confidential_note")
	return Origin{Thread: thread, Own: p.marked("/object_attributes/note")}
}

var slackID = regexp.MustCompile(`^[\w.]{1,64}$`)

func fromSlack(_ string, p payload) Origin {
	id := func(pointers ...string) string { return slackID.FindString(p.text(pointers...)) }
	// An edit nests the message it is about.
	message := "/event"
	if p.has("/event/message") {
		message = "/event/message"
	}
	app, user := p.text(message+"/app_id", message+"/bot_profile/app_id"), p.text(message+"/user")
	return Origin{
		Thread: Thread{
			Channel:   id("/event/channel", "/event/item/channel", "/channel_id", "/channel/id"),
			Timestamp: id(message+"/thread_ts", message+"/ts", "/event/item/ts", "/message/thread_ts", "/message/ts"),
		},
		Own: app != "" && app == p.text("/api_app_id") ||
			user != "" && user == p.text("/authorizations/0/user_id") && p.has("/authorizations/0/is_bot"),
	}
}
