package api

import (
	"strings"
	"time"
)

// ConsoleLink is how a token becomes a browser's sign-in.
var ConsoleLink = define[None, SignInLink](Contract{
	Name: "console", Summary: "Make a one-time link that signs a browser in to the console",
	Description: "The browser acts with the caller's token, and is signed out when that token ends.",
	Path:        "/v1/sign-in-links", Secret: true,
})

// SignInLink signs in the first browser that opens it.
type SignInLink struct {
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// URL returns the link for the admin listener at adminURL.
func (l SignInLink) URL(adminURL string) string {
	return strings.TrimRight(adminURL, "/") + "/console/sign-in?code=" + l.Code
}
