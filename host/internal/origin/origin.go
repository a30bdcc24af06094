// Package origin reads from a verified delivery where it came from, and
// whether one of hookcell's own replies caused it.
package origin

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
)

// BranchPrefix starts the name of every branch that hookcell pushes.
const BranchPrefix = "hookcell/"

const markerPrefix = "<!-- hookcell:"

// Marker is the invisible first line of all that hookcell posts on a forge.
func Marker(key string) string { return markerPrefix + key + " -->" }

// Thread is a place to comment: an issue or pull request, or a Slack channel
// or a thread in one.
type Thread struct {
	Repository string `json:"repository,omitempty"`
	Number     int64  `json:"number,omitempty"`
	// Pull tells a pull or merge request from an issue.
	Pull bool `json:"pull,omitempty"`
	// Internal is set for a GitLab note that only the project's members see.
	Internal bool `json:"internal,omitempty"`

	Channel   string `json:"channel,omitempty"`
	Timestamp string `json:"timestamp,omitempty"`
}

// Exists reports whether there is a place to comment.
func (t Thread) Exists() bool { return t.Repository != "" && t.Number > 0 || t.Channel != "" }

// String names the thread as its provider would, such as "acme/api#7".
func (t Thread) String() string {
	if t.Channel != "" {
		return strings.TrimSuffix(t.Channel+"/"+t.Timestamp, "/")
	}
	return t.Repository + "#" + strconv.FormatInt(t.Number, 10)
}

// Origin is what a delivery says of its cause.
type Origin struct {
	// Thread may name a repository and still not exist, as for a push.
	Thread Thread
	// HeadSHA is set if the payload has the pull request's head.
	HeadSHA string
	// Sender is the login of whoever caused a GitHub or Gitea event.
	Sender string
	// Own says that a reply of hookcell caused the event.
	Own bool
}

var readers = map[string]func(event string, p payload) Origin{
	"github": fromGitHub,
	"gitea":  fromGitHub,
	"gitlab": fromGitLab,
	"slack":  fromSlack,
}

// Of returns the zero value for a kind of source that has no threads.
func Of(d abi.Delivery) Origin {
	read := readers[d.Kind]
	if read == nil {
		return Origin{}
	}
	parsed, err := document.Parse(d.Event.Payload)
	if err != nil {
		return Origin{}
	}
	defer parsed.Release()
	return read(d.Event.Name, payload{parsed})
}

var (
	repositoryName = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`)
	dotSegment     = regexp.MustCompile(`(^|/)\.+(/|$)`)
)

// ValidRepository reports whether name, such as "acme/api", can stand in the
// path of an API call and mean nothing else there.
func ValidRepository(name string) bool {
	return len(name) <= 255 && repositoryName.MatchString(name) && !dotSegment.MatchString(name)
}

type payload struct{ *document.Payload }

// text returns the first string found.
func (p payload) text(pointers ...string) string {
	for _, pointer := range pointers {
		if raw, found := p.Lookup(pointer); found && raw[0] == '"' {
			return string(document.Text(raw, new([]byte)))
		}
	}
	return ""
}

func (p payload) number(pointer string) int64 {
	raw, _ := p.Lookup(pointer)
	n, _ := strconv.ParseInt(string(raw), 10, 64)
	return n
}

// has reports whether there is a value other than null or false.
func (p payload) has(pointer string) bool {
	raw, found := p.Lookup(pointer)
	return found && raw[0] != 'n' && raw[0] != 'f'
}

func (p payload) repository(pointer string) string {
	if name := p.text(pointer); ValidRepository(name) {
		return name
	}
	return ""
}

func (p payload) marked(pointers ...string) bool {
	return strings.HasPrefix(p.text(pointers...), markerPrefix)
}
