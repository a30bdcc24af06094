//go:build tools

package githubtest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

type failures struct {
	testing.TB
	text string
}

func (f *failures) Errorf(format string, args ...any) { f.text += fmt.Sprintf(format, args...) }
func (f *failures) FailNow()                          {}

func TestTheDescriptionCatchesFaults(t *testing.T) {
	seen := &failures{TB: t}
	checkExchanges(seen, []Exchange{
		{Method: "POST", URL: "/repos/acme/api/pulls/1/reviews?force=1", Request: []byte(`{"event": "LGTM", "sha": "a"}`)},
		{Method: "GET", URL: "/repos/acme/api/pulls/1", Status: 200, Response: []byte(`{"head": {"commit": "a"}}`)},
		{Method: "GET", URL: "/repos/acme/api/nothing"},
	})
	for _, fault := range []string{"force=1 is not allowed", "event must be equal to one", "request.sha is not", "response.head.commit is not", "no such operation"} {
		assert.Contains(t, seen.text, fault)
	}
}
