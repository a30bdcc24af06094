package ingress

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
	"github.com/hookcell/hookcell/host/internal/sources"
	"github.com/hookcell/hookcell/host/internal/units"
)

const testSecret = "correct horse"

type fixture struct {
	*Ingress
	*httptest.Server
	logs bytes.Buffer

	mu       sync.Mutex
	accepted []abi.Delivery
	failure  error
}

func start(t *testing.T) *fixture {
	t.Setenv("TEST_SECRET", testSecret)
	f := &fixture{}
	f.Ingress = New(func(doc *document.Document, release func()) error {
		defer release()
		f.mu.Lock()
		defer f.mu.Unlock()
		delivery := doc.Delivery()
		delivery.Event.Payload = bytes.Clone(delivery.Event.Payload)
		f.accepted = append(f.accepted, delivery)
		return f.failure
	}, t.TempDir(), hclog.New(&hclog.LoggerOptions{Output: &f.logs, Level: hclog.Trace}))
	require.NoError(t, f.SetSources([]sources.Config{
		{Source: "main", Kind: "github", Path: "/github", SecretEnv: "TEST_SECRET"},
		{Source: "tiny", Kind: "github", Path: "/tiny", SecretEnv: "TEST_SECRET", MaxBodyBytes: new(units.Bytes(8))},
		{Source: "unset", Kind: "github", Path: "/unset", SecretEnv: "TEST_UNSET_SECRET"},
		{Source: "odd", Kind: "github", Path: "/:a/*b", SecretEnv: "TEST_SECRET"},
	}))
	f.Server = httptest.NewUnstartedServer(nil)
	f.Config = f.Ingress.Server()
	f.Start()
	t.Cleanup(f.Close)
	return f
}

func signature(body string) string {
	mac := hmac.New(sha256.New, []byte(testSecret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func (f *fixture) request(path, body string) *http.Request {
	req, _ := http.NewRequest(http.MethodPost, f.URL+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Hub-Signature-256", signature(body))
	req.Header.Set("X-GitHub-Delivery", "d-1")
	req.Header.Set("X-GitHub-Event", "ping")
	return req
}

func (f *fixture) send(t *testing.T, req *http.Request) string {
	resp, err := f.Client().Do(req)
	require.NoError(t, err)
	return answer(t, resp)
}

func answer(t *testing.T, resp *http.Response) string {
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	if resp.StatusCode >= 400 {
		require.Equal(t, "text/plain; charset=utf-8", resp.Header.Get("Content-Type"))
	}
	if resp.StatusCode == http.StatusMethodNotAllowed {
		require.Equal(t, "POST", resp.Header.Get("Allow"))
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, text)
}

func (f *fixture) last() abi.Delivery {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.accepted[len(f.accepted)-1]
}

func chunked(r *http.Request) { r.ContentLength = -1 }

func set(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func TestGates(t *testing.T) {
	f := start(t)
	unsigned := func(r *http.Request) { r.Header.Del("X-Hub-Signature-256") }
	for _, c := range []struct {
		path, body string
		change     func(*http.Request)
		want       string
	}{
		{"/github", `{}`, nil, "202 "},
		{"/github?x=1", "\uFEFF {}\r\n", nil, "202 "},
		{"/:a/*b", `{}`, nil, "202 "},
		{"/x/y", `{}`, nil, "404 not found"},
		{"/github/", `{}`, nil, "404 not found"},
		{"/GitHub", `{}`, nil, "404 not found"},
		{"/health", ``, func(r *http.Request) { r.Method = http.MethodGet }, "404 not found"},
		{"/github", ``, func(r *http.Request) { r.Method = http.MethodOptions; r.Header = nil }, "405 method not allowed"},
		{"/tiny", `too large!`, set("Content-Type", "text/plain"), "415 content type must be application/json"},
		{"/tiny", `{"a":12}`, nil, "202 "},
		{"/tiny", `{"a":12}`, chunked, "202 "},
		{"/tiny", `{"a":123}`, unsigned, "413 request body is too large"},
		{"/tiny", `{"a":123}`, chunked, "413 request body is too large"},
		{"/github", "\xff", unsigned, "400 request body is not valid UTF-8"},
		{"/unset", `{}`, unsigned, "400 missing x-hub-signature-256 header"},
		{"/github", `{}`, func(r *http.Request) { r.Header.Add("X-GitHub-Event", "ping") }, "400 missing x-github-event header"},
		{"/unset", `{`, nil, "503 GitHub webhook secret is unavailable"},
		{"/github", `{`, set("X-Hub-Signature-256", signature("other")), "401 invalid webhook signature"},
		{"/github", `{`, nil, "400 request body is not valid JSON"},
		{"/github", ``, nil, "400 request body is not valid JSON"},
		{"/github", `[1e400]`, nil, "400 GitHub webhook payload must be a JSON object"},
		{"/github", `{"a":1e400}`, nil, "400 GitHub webhook payload is not lossless JSON"},
		{"/github", `{"a":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}`, nil,
			"400 GitHub webhook payload is nested more than 1000 levels deep"},
	} {
		req := f.request(c.path, c.body)
		if c.change != nil {
			c.change(req)
		}
		require.Equal(t, c.want, f.send(t, req), "%s %.20q", c.path, c.body)
	}
	require.Len(t, f.accepted, 5)
}

func TestDeliveryIsHandedOnExactly(t *testing.T) {
	f := start(t)
	const payload = `{"id": 9007199254740993, "zero": -0}`
	req := f.request("/github", "payload="+url.QueryEscape(payload))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	require.Equal(t, "202 ", f.send(t, req))

	got := f.last()
	require.InDelta(t, time.Now().UnixMilli(), got.ReceivedAt, 60_000)
	require.Equal(t, abi.Delivery{Kind: "github", Source: "main", DeliveryID: "d-1", ReceivedAt: got.ReceivedAt,
		Event: abi.Event{Name: "ping", Payload: []byte(payload)}}, got)
}

func TestFailureIsA503AndLogsHoldNothingSent(t *testing.T) {
	f := start(t)
	f.failure = errors.New("disk full")
	const payload = `{"private":"words"}`
	require.Equal(t, "503 webhook runtime is unavailable", f.send(t, f.request("/github", payload)))
	f.Close()
	require.Contains(t, f.logs.String(), "dispatch unavailable")
	for _, sent := range []string{testSecret, "words", signature(payload)[7:]} {
		require.NotContains(t, f.logs.String(), sent)
	}
}

func TestRefusalsAreCountedByReason(t *testing.T) {
	f := start(t)
	for _, body := range []string{`{`, `[]`, `{}`, `{`} {
		f.send(t, f.request("/github", body))
	}
	require.NoError(t, f.SetSources([]sources.Config{{Source: "main", Kind: "github", Path: "/moved", SecretEnv: "TEST_SECRET"}}))
	source := f.Sources()[0]
	require.EqualValues(t, 1, source.Accepted)
	require.EqualValues(t, 3, source.Refused)
	require.Equal(t, "request body is not valid JSON", source.Latest)
	require.EqualValues(t, 2, source.Refusals[0].Count)
}

func (f *fixture) dial(t *testing.T, head string) *net.TCPConn {
	conn, err := net.Dial("tcp", f.Listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, head)
	require.NoError(t, err)
	return conn.(*net.TCPConn)
}

func head(path, framing string) string {
	return "POST " + path + " HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n" + framing + "\r\n\r\n"
}

func readAnswer(t *testing.T, conn net.Conn) string {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	return answer(t, resp)
}

func TestSenderThatReadsOnlyAfterSendingSeesThe413(t *testing.T) {
	f := start(t)
	const size = 16 << 20
	conn := f.dial(t, head("/tiny", "Transfer-Encoding: chunked")+fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", size, make([]byte, size)))
	require.Equal(t, "413 request body is too large", readAnswer(t, conn))
}

func TestAbortedBody(t *testing.T) {
	f := start(t)
	for _, framing := range []string{"Content-Length: 100", "Content-Length: 100000", "Transfer-Encoding: chunked"} {
		conn := f.dial(t, head("/github", framing)+"ff\r\n{")
		require.NoError(t, conn.CloseWrite())
		require.Equal(t, "400 request body was aborted", readAnswer(t, conn), framing)
	}
	require.True(t, f.bodies.arriving.TryAcquire(memoryBudget), "the budget was not returned")
}

func TestSlowSendersDoNotKeepOutALargeDelivery(t *testing.T) {
	f := start(t)
	for range 2 {
		// The server asks for the body once it has set memory aside for it.
		conn := f.dial(t, head("/github", "Content-Length: 25000000\r\nExpect: 100-continue"))
		require.Equal(t, "100 ", readAnswer(t, conn))
	}
	require.False(t, f.bodies.arriving.TryAcquire(1))

	payload := `{"text":"` + strings.Repeat("x", 3<<20) + `"}`
	for _, change := range []func(*http.Request){func(*http.Request) {}, chunked} {
		req := f.request("/github", payload)
		change(req)
		require.Equal(t, "202 ", f.send(t, req))
		require.True(t, payload == string(f.last().Event.Payload))
	}
	require.Zero(t, f.bodies.spooled.Load())
	left, err := os.ReadDir(f.bodies.folder)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestFullSpoolRefusesOnlyLargeBodies(t *testing.T) {
	f := start(t)
	require.True(t, f.bodies.arriving.TryAcquire(memoryBudget))
	f.bodies.spooled.Store(spoolBudget)
	padded := func(size int) *http.Request { return f.request("/github", "{}"+strings.Repeat(" ", size)) }
	require.Equal(t, "202 ", f.send(t, padded(spoolAllowance-2)))
	require.Equal(t, "503 webhook ingress is unavailable", f.send(t, padded(2*spoolAllowance)))
}

func TestStalestConnectionMakesRoom(t *testing.T) {
	open := &connections{limit: 2, since: map[net.Conn]time.Time{}}
	connect := func() (server, client net.Conn) {
		server, client = net.Pipe()
		open.track(server, http.StateNew)
		time.Sleep(time.Millisecond)
		return server, client
	}
	busy, _ := connect()
	_, idleClient := connect()
	open.track(busy, http.StateActive)
	connect()

	_, err := idleClient.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
	require.Contains(t, open.since, busy)
}
