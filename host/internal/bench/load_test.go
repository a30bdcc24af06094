//go:build tools && linux

package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

const (
	connections = 32
	// variants is large enough that a batch of the journal never holds a payload twice.
	variants = 1024
)

type signed struct {
	body      []byte
	signature string
}

func sign(body []byte) signed {
	mac := hmac.New(sha256.New, []byte(hosttest.Secret))
	mac.Write(body)
	return signed{body, hex.EncodeToString(mac.Sum(nil))}
}

// pullRequests returns GitHub's example pull_request payloads, of every action,
// each many times over with other ids, commits, times and repositories.
func pullRequests(b *testing.B) (all []signed) {
	file, err := os.ReadFile(hosttest.Tool(b, "@octokit/webhooks-examples/api.github.com/index.json"))
	require.NoError(b, err)
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	require.NoError(b, json.Unmarshal(file, &events))
	var examples []json.RawMessage
	for _, event := range events {
		if event.Name == "pull_request" {
			examples = event.Examples
		}
	}

	random := rand.New(rand.NewPCG(1, 2))
	identifiers := regexp.MustCompile(`[0-9a-f]{40}|\d{5,}|\d\d:\d\d:\d\d`)
	for i := range variants {
		var compact bytes.Buffer
		require.NoError(b, json.Compact(&compact, examples[i%len(examples)]))
		replacements := map[string][]byte{}
		body := identifiers.ReplaceAllFunc(compact.Bytes(), func(old []byte) []byte {
			if replacements[string(old)] == nil {
				replacements[string(old)] = bytes.Map(func(r rune) rune {
					if r == ':' {
						return r
					}
					return '1' + random.Int32N(9)
				}, old)
			}
			return replacements[string(old)]
		})
		all = append(all, sign(bytes.ReplaceAll(body, []byte("Hello-World"), fmt.Appendf(nil, "project-%03d", random.IntN(16)))))
	}
	return all
}

// ofSize returns payloads of about size bytes: real ones in a list, or a part of one.
func ofSize(real []signed, size int) (all []signed) {
	for i := range max(min(variants, 32<<20/size), 1) {
		body := fmt.Appendf(nil, `{"action":"opened","repository":{"full_name":"acme/other"},"items":[%d`, i)
		for j := i; len(body)+len(real[j%variants].body) < size; j++ {
			body = append(append(body, ','), real[j%variants].body...)
		}
		for j := 0; len(body) < size-64; j++ {
			body = fmt.Appendf(body, `,{"id":%d,"ref":"refs/heads/topic-%d"}`, rand.Uint32(), j)
		}
		all = append(all, sign(append(body, "]}"...)))
	}
	return all
}

// load is a run of requests to /github, each with a delivery id of its own.
type load struct {
	payloads    []signed
	connections int
	// It ends after duration, or else after count requests.
	duration time.Duration
	count    int64
	// rate, if set, is how many requests a second are due.
	rate float64
}

// run returns how long each request took to be acknowledged, sorted. At a fixed
// rate a request that its connection kept waiting counts from when it was due.
func (l load) run(b *testing.B, address string) (latencies []time.Duration) {
	var group errgroup.Group
	var mu sync.Mutex
	var next atomic.Int64
	start := time.Now()
	for range l.connections {
		conn, err := net.Dial("tcp", address)
		require.NoError(b, err)
		group.Go(func() error {
			defer conn.Close()
			var own []time.Duration
			sender := sender{conn: conn, reader: bufio.NewReader(conn)}
			for n := next.Add(1); n <= l.count || time.Since(start) < l.duration; n = next.Add(1) {
				began := time.Now()
				if l.rate > 0 {
					if began = start.Add(time.Duration(float64(n) / l.rate * float64(time.Second))); time.Until(began) > 0 {
						time.Sleep(time.Until(began))
						began = time.Now()
					}
				}
				if err := sender.send(l.payloads[int(n)%len(l.payloads)]); err != nil {
					return err
				}
				own = append(own, time.Since(began))
			}
			mu.Lock()
			defer mu.Unlock()
			latencies = append(latencies, own...)
			return nil
		})
	}
	require.NoError(b, group.Wait())
	slices.Sort(latencies)
	return latencies
}

// sender speaks just enough HTTP, since it shares the processors with the server.
type sender struct {
	conn   net.Conn
	reader *bufio.Reader
	head   []byte
}

func (s *sender) send(payload signed) error {
	s.head = fmt.Appendf(s.head[:0], "POST /github HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+
		"X-GitHub-Event: pull_request\r\nX-GitHub-Delivery: %08x-%04x-%04x-%04x-%012x\r\n"+
		"X-Hub-Signature-256: sha256=%s\r\nContent-Length: %d\r\n\r\n",
		rand.Uint32(), rand.N(1<<16), rand.N(1<<16), rand.N(1<<16), rand.N(1<<48), payload.signature, len(payload.body))
	if _, err := (&net.Buffers{s.head, payload.body}).WriteTo(s.conn); err != nil {
		return err
	}
	status, err := s.reader.ReadSlice('\n')
	if err != nil || !bytes.HasPrefix(status, []byte("HTTP/1.1 20")) {
		return cmp.Or(err, fmt.Errorf("the server answered %q", status))
	}
	for length := 0; ; {
		line, err := s.reader.ReadSlice('\n')
		switch name, value, _ := bytes.Cut(line, []byte(":")); {
		case err != nil:
			return err
		case bytes.EqualFold(name, []byte("Content-Length")):
			length, _ = strconv.Atoi(string(bytes.TrimSpace(value)))
		case len(line) == 2:
			_, err = s.reader.Discard(length)
			return err
		}
	}
}
