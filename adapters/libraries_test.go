//go:build tools

package adapters_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/adapters/github"
	"github.com/hookcell/hookcell/adapters/pagerduty"
	"github.com/hookcell/hookcell/adapters/standardwebhooks"
	"github.com/hookcell/hookcell/adapters/stripe"
)

func TestSignedByTheProvidersLibraries(t *testing.T) {
	const body = "{\"id\": \"evt_1\", \"type\": \"thing.made\", \"text\": \"naïve 🪝\"}\r\n"
	node := exec.CommandContext(t.Context(), "node", "testdata/sign.cjs", secret, strconv.FormatInt(now.Unix(), 10))
	node.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(os.Getenv("HOOKCELL_TEST_TOOLS"), "node_modules"))
	node.Stdin, node.Stderr = strings.NewReader(body), t.Output()
	output, err := node.Output()
	require.NoError(t, err)
	var signed map[string][]string
	require.NoError(t, json.Unmarshal(output, &signed))

	for name, v := range map[string]vector{
		"github":   {adapter: github.New(), signedAt: time.Time{}},
		"stripe":   {adapter: stripe.New(), signedAt: now},
		"standard": {adapter: standardwebhooks.New(), signedAt: now},
	} {
		v.secret, v.body, v.header, v.id, v.event = secret, body, headers(signed[name]...), "evt_1", "thing.made"
		t.Run(name, v.check)
	}
}

// The file is a test of PagerDuty's Go client, which .ci/install fetches.
func TestPagerDutysVector(t *testing.T) {
	source, err := os.ReadFile(filepath.Join(os.Getenv("HOOKCELL_TEST_TOOLS"), "pagerduty-vector.txt"))
	require.NoError(t, err)
	found := regexp.MustCompile("(?s)secret += \"(.*?)\".*?defaultBody = `(.*?)`.*?\"(v1=\\w+)\"").FindStringSubmatch(string(source))
	require.NotNil(t, found)

	vector{
		adapter: pagerduty.New(), secret: found[1], body: found[2], header: headers("X-PagerDuty-Signature: " + found[3]),
		id: "01BWDWL3NYY7LUFPZCC28QUCMK", event: "incident.priority_updated",
	}.check(t)
}
