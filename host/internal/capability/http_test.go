package capability

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// server counts its requests and remembers the last one's credential.
type server struct {
	URL           string
	requests      atomic.Int32
	authorization atomic.Value
}

func newServer(t *testing.T) *server {
	s := new(server)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		s.authorization.Store(r.Header.Get("Authorization"))
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case "/endless":
			for r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 4096))
			}
		case "/silent":
			<-r.Context().Done()
		default:
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("X-Echo", r.Header.Get("Authorization"))
			w.Header().Set("Set-Cookie", "session=earned")
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprintf(w, `{"method":%q,"type":%q,"body":%q,"echo":%q}`, r.Method, r.Header.Get("Content-Type"), body, r.Header.Get("Authorization"))
		}
	}))
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

func httpRule(t *testing.T, config Config, hosts ...string) rule {
	s := newService(t, nil, config)
	require.NoError(t, s.CheckGrants(nil, hosts))
	return rule{t, s.For("r", []string{"http"}, hosts)}
}

func TestHTTPRequestAndResponse(t *testing.T) {
	api := newServer(t)
	result := httpRule(t, DefaultConfig(), api.URL).use("http", `{"url":%q,"method":"post","json":{"id":9007199254740993}}`, api.URL)
	var response httpResponse
	require.NoError(t, json.Unmarshal([]byte(result), &response))
	assert.Equal(t, http.StatusTeapot, response.Status)
	assert.Contains(t, response.Headers, "content-type")
	assert.Equal(t, `{"method":"POST","type":"application/json","body":"{\"id\":9007199254740993}","echo":""}`, response.Body)
	assert.Equal(t, response.Body, string(response.JSON))
}

func TestHTTPStaysOnTheList(t *testing.T) {
	listed, unlisted := newServer(t), newServer(t)
	r := httpRule(t, DefaultConfig(), listed.URL)
	r.refused("not granted the host "+unlisted.URL, "http", `{"url":%q}`, unlisted.URL)
	r.refused("not granted the host "+unlisted.URL, "http", `{"url":"%s/redirect?to=%s"}`, listed.URL, unlisted.URL)
	r.refused("not granted the host", "http", `{"url":"%s@%s"}`, listed.URL, strings.TrimPrefix(unlisted.URL, "http://"))
	// A host without a scheme is granted for https only.
	httpRule(t, DefaultConfig(), strings.TrimPrefix(unlisted.URL, "http://")).refused("not granted", "http", `{"url":%q}`, unlisted.URL)
	assert.Zero(t, unlisted.requests.Load())

	r.refused("absolute https or http URL", "http", `{"url":"/relative"}`)
	r.refused("method must be", "http", `{"url":%q,"method":"TRACE"}`, listed.URL)
	r.refused("cannot set the header host", "http", `{"url":%q,"headers":{"host":"other"}}`, listed.URL)
	r.refused("invalid header", "http", `{"url":%q,"headers":{"a":"b\r\nc: d"}}`, listed.URL)
}

func TestNameMayResolveToAPrivateAddressOnlyIfThatIsListed(t *testing.T) {
	api := newServer(t)
	byName := strings.Replace(api.URL, "127.0.0.1", "localhost", 1)
	httpRule(t, DefaultConfig(), byName).refused("the address is private", "http", `{"url":%q}`, byName)
	// A network allows no request by itself.
	httpRule(t, DefaultConfig(), "127.0.0.0/8").refused("not granted", "http", `{"url":%q}`, api.URL)
	assert.Zero(t, api.requests.Load())

	httpRule(t, DefaultConfig(), byName, "127.0.0.1/32").use("http", `{"url":%q}`, byName)
	httpRule(t, DefaultConfig(), byName, api.URL).use("http", `{"url":%q}`, byName)
}

func TestWhichAddressesArePublic(t *testing.T) {
	for address, want := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true, "64:ff9b::203.0.113.7": true,
		"127.0.0.1": false, "10.1.2.3": false, "172.16.0.1": false, "192.168.1.1": false, "169.254.1.1": false,
		"0.0.0.0": false, "100.64.0.1": false, "224.0.0.1": false, "255.255.255.255": false,
		"::": false, "::1": false, "fd00::1": false, "fe80::1%eth0": false, "::ffff:10.0.0.1": false,
		"::10.0.0.1": false, "64:ff9b::10.0.0.1": false, "2002:a00:1::": false,
	} {
		assert.Equal(t, want, new(allowList).mayConnect(netip.AddrPortFrom(netip.MustParseAddr(address), 443)), address)
	}
}

func TestRuleNeverSeesACredential(t *testing.T) {
	const token = "token-4f1c9a77d2e0"
	t.Setenv("HOOKCELL_TEST_API_TOKEN", token)
	api, other := newServer(t), newServer(t)
	config := DefaultConfig()
	config.HTTP.Credentials = []Credential{{Host: api.URL, SecretEnv: "HOOKCELL_TEST_API_TOKEN"}}
	r := httpRule(t, config, api.URL, other.URL)

	result := r.use("http", `{"url":%q,"headers":{"authorization":"mine"}}`, api.URL)
	assert.Equal(t, "Bearer "+token, api.authorization.Load())
	assert.Contains(t, result, `"x-echo":"Bearer `)
	assert.NotContains(t, result, token)
	assert.NotContains(t, result, "earned")

	r.use("http", `{"url":"%s/redirect?to=%s"}`, api.URL, other.URL)
	assert.Equal(t, "", other.authorization.Load())

	t.Setenv("HOOKCELL_TEST_API_TOKEN", "")
	httpRule(t, config, api.URL).refused("is not set", "http", `{"url":%q}`, api.URL)
}

func TestHTTPHasSizeAndTimeLimits(t *testing.T) {
	api, config := newServer(t), DefaultConfig()
	httpRule(t, config, api.URL).refused("larger than 1.0 MiB", "http", `{"url":"%s/endless"}`, api.URL)
	config.HTTP.Timeout = 20 * time.Millisecond
	httpRule(t, config, api.URL).refused("took more than 20ms", "http", `{"url":"%s/silent"}`, api.URL)
}

func TestHostsAreCheckedWhenGranted(t *testing.T) {
	s := newService(t, nil, DefaultConfig())
	assert.NoError(t, s.CheckGrants(nil, []string{"API.example.test", "https://example.test:8443/", "http://[::1]:80", "10.0.0.0/8"}))
	for _, host := range []string{"", "*.example.test", "example.test/v1", "ftp://example.test", "user@example.test", "example.test:port"} {
		assert.ErrorContains(t, s.CheckGrants(nil, []string{host}), "is not a host such as", host)
	}
	config := DefaultConfig()
	config.HTTP.Credentials = []Credential{{Host: "example.test"}}
	assert.EqualError(t, config.Validate(), "capabilities.http.credentials[0] needs either secretEnv or secretFile")
}
