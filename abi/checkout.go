package abi

// Checkout asks for a private working copy as the session's workspace.
type Checkout struct {
	// Repository is a name from the host's config, such as "acme/api".
	Repository string `json:"repository"`
	// SHA is the exact commit to check out.
	SHA string `json:"sha"`
	// Ref reaches a commit that no branch holds, such as "refs/pull/7/head".
	Ref string `json:"ref,omitempty"`
	// Base is the branch that the diff is taken against and that agent
	// configuration comes from. It defaults to the repository's default branch.
	Base string `json:"base,omitempty"`
}
