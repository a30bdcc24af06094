package checkout

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hookcell/hookcell/abi"
)

// Repository is one entry of the list repositories.
type Repository struct {
	// Name is what rules ask for, usually the forge's name: "acme/api".
	Name string `koanf:"name"`
	// URL is an http or https clone address, or the path of a local repository.
	URL string `koanf:"url"`
	// Account names the account whose credential fetches and pushes. A public or
	// local repository needs none.
	Account string `koanf:"account"`
}

// Validate names the first key at fault, relative to the entry.
func (r Repository) Validate() error {
	if strings.TrimSpace(r.Name) == "" {
		return errors.New("name must not be empty")
	}
	if filepath.IsAbs(r.URL) {
		return nil
	}
	address, err := url.Parse(r.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" && address.Scheme != "file" {
		return errors.New("url must be an https, http or file address, or an absolute path")
	}
	if address.User != nil {
		return errors.New("url must not hold a credential: name an account instead")
	}
	return nil
}

var (
	commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// refFault matches what git-check-ref-format refuses, and a leading dash.
	refFault = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[-/]|[./]$|^@?$`)
)

func validRef(name string) bool { return len(name) <= 255 && !refFault.MatchString(name) }

// Check tests the shape of a rule's request, without any I/O.
func Check(request abi.Checkout) error {
	switch {
	case strings.TrimSpace(request.Repository) == "":
		return errors.New("checkout.repository must be a non-empty string")
	case !commitID.MatchString(request.SHA):
		return fmt.Errorf("checkout.sha must be a full commit id of 40 hex digits, got %.80q", request.SHA)
	case request.Ref != "" && (!strings.HasPrefix(request.Ref, "refs/") || !validRef(request.Ref)):
		return fmt.Errorf("checkout.ref must be a full ref such as refs/pull/7/head, got %.80q", request.Ref)
	case request.Base != "" && !validRef(request.Base):
		return fmt.Errorf("checkout.base must be a branch name, got %.80q", request.Base)
	}
	return nil
}
