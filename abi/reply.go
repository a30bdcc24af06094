package abi

// Reply asks the host to post the session's result. It names no address: the
// target is the delivery's origin, or a destination in the host's config.
type Reply struct {
	Type string `json:"type"`
	// Destination names a configured destination in place of the origin.
	Destination string `json:"destination,omitempty"`
}

// The reply types.
const (
	ReplyComment     = "comment"
	ReplyReview      = "review"
	ReplyPullRequest = "pull-request"
	ReplyCallback    = "callback"
)
