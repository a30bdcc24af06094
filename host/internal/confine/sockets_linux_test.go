package confine

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// trySockets prints which of the test's listeners it reaches, by each way there is.
func trySockets(stream, datagram, port string) {
	report := func(way string, err error) {
		if err == nil {
			fmt.Println(way)
		}
	}
	_, err := net.Dial("unix", stream)
	report("stream", err)
	_, err = net.Dial("unixgram", datagram)
	report("datagram", err)
	for _, kind := range []int{unix.SOCK_DGRAM, unix.SOCK_RAW | unix.SOCK_CLOEXEC} {
		pair, err := unix.Socketpair(unix.AF_UNIX, kind, 0)
		if err == nil {
			err = unix.Sendto(pair[0], []byte("hello"), 0, &unix.SockaddrUnix{Name: datagram})
		}
		report("half-a-pair", err)
	}
	_, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	report("own-pipe", err)
	_, err = net.Dial("tcp", port)
	report("tcp", err)
}

func TestUnixSocketsOutsideThePolicyAreClosed(t *testing.T) {
	if _, _, err := Support(); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir()) // a socket's path must be short
	stream, err := net.Listen("unix", "stream")
	require.NoError(t, err)
	defer stream.Close()
	datagram, err := net.ListenPacket("unixgram", "datagram")
	require.NoError(t, err)
	defer datagram.Close()
	port, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer port.Close()
	self, err := os.Executable()
	require.NoError(t, err)

	const everything = "stream datagram half-a-pair half-a-pair own-pipe tcp"
	for _, c := range []struct {
		policy Policy
		want   string
	}{{Policy{}, "own-pipe tcp"}, {Policy{UnixSockets: true}, everything}, {Policy{WriteAnywhere: true}, everything}} {
		var output strings.Builder
		c.policy.Read = append(system().Read, self)
		require.NoError(t, Command{
			Args: []string{self, "stream", "datagram", port.Addr().String()}, Env: []string{roleVariable + "=sockets"},
			Stdout: &output, Policy: &c.policy,
		}.Run(t.Context()))
		require.Equal(t, c.want, strings.Join(strings.Fields(output.String()), " "))
	}
}
