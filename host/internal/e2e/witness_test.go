//go:build tools

package e2e

import (
	"bufio"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// witness watches agents from outside the host, so that limits are not judged
// by the records of the code that enforces them.
type witness struct {
	port int

	mu   sync.Mutex
	runs []*sighting
}

// sighting is a span in which an agent was certainly alive. It has no end if
// the agent died before it could show that.
type sighting struct {
	key, deliveryID string
	from, until     time.Time
}

func startWitness(t *testing.T) *witness {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &witness{port: listener.Addr().(*net.TCPAddr).Port}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go w.watch(conn)
		}
	}()
	return w
}

// preset is an agent that passes on its prompt, waits, and answers a ping.
func (w *witness) preset() string {
	script := fmt.Sprintf(`exec 3<>/dev/tcp/127.0.0.1/%d; read -r prompt; echo "$prompt" >&3; read -r ping <&3; echo alive >&3`, w.port)
	return fmt.Sprintf("{type: exec, command: [bash, -c, %q]}", script)
}

func (w *witness) watch(conn net.Conn) {
	defer conn.Close()
	run, lines := &sighting{}, bufio.NewReader(conn)
	if _, err := fmt.Fscanln(lines, &run.key, &run.deliveryID); err != nil {
		return
	}
	run.from = time.Now()
	w.mu.Lock()
	w.runs = append(w.runs, run)
	w.mu.Unlock()

	time.Sleep(100 * time.Millisecond) // the agent's work
	pinged := time.Now()
	fmt.Fprintln(conn, "ping")
	if _, err := lines.ReadString('\n'); err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		run.until = pinged
	}
}

// check returns how many agents started, and the most that ran at once.
func (w *witness) check(t *testing.T) (started, together int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, run := range w.runs {
		alive := 1
		for _, other := range w.runs {
			if other == run {
				continue
			}
			require.NotEqual(t, run.deliveryID, other.deliveryID, "one session ran twice")
			if !run.from.Before(other.from) && run.from.Before(other.until) {
				require.NotEqual(t, run.key, other.key, "two agents of one key ran at once")
				alive++
			}
		}
		together = max(together, alive)
	}
	return len(w.runs), together
}
