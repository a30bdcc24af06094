// Package pgtest runs a throwaway PostgreSQL server on loopback.
package pgtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Server is a running server. It trusts every local connection and skips fsync,
// so it survives its own crash but not the machine's.
type Server struct {
	URL string

	programs, folder string
	owner            *syscall.Credential
}

// Start creates a server and waits until it answers. Under root, which
// PostgreSQL refuses, it runs as the user postgres. Settings such as
// "fsync = on" override its own.
func Start(settings ...string) (_ *Server, err error) {
	s := &Server{}
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.folder, err = os.MkdirTemp("", "hookcell-postgres"); err != nil {
		return nil, err
	}
	if err := s.create(settings); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.folder))
	}
	return s, nil
}

// findPrograms knows that Debian keeps them off the PATH.
func findPrograms() (string, error) {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1]), nil
	}
	program, err := exec.LookPath("pg_ctl")
	if err != nil {
		return "", fmt.Errorf("install PostgreSQL: %w", err)
	}
	return filepath.Dir(program), nil
}

func (s *Server) create(settings []string) error {
	if os.Geteuid() == 0 {
		if err := s.handOver("postgres"); err != nil {
			return err
		}
	}
	if err := s.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres", port)
	config := fmt.Sprintf("listen_addresses = '127.0.0.1'\nport = %d\nunix_socket_directories = ''\nmax_connections = 500\nfsync = off\n%s\n",
		port, strings.Join(settings, "\n"))
	// initdb made the file, so it keeps its owner.
	if err := os.WriteFile(filepath.Join(s.folder, "data", "postgresql.conf"), []byte(config), 0o600); err != nil {
		return err
	}
	return s.Restart()
}

// freePort stays below the ports that the kernel hands out, so that no other
// socket takes the server's while it is down.
func freePort() (port int, err error) {
	for range 20 {
		var probe net.Listener
		port = 12_000 + rand.IntN(20_000)
		if probe, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return port, probe.Close()
		}
	}
	return 0, err
}

func (s *Server) handOver(name string) error {
	account, err := user.Lookup(name)
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(s.folder, uid, gid)
}

// Crash stops the server without a checkpoint or a word to its clients.
func (s *Server) Crash() error { return s.run("pg_ctl", "stop", "--mode=immediate") }

// Restart starts the server after [Server.Crash].
func (s *Server) Restart() error {
	return s.run("pg_ctl", "start", "--log=server.log", "--timeout=120")
}

// Close stops the server and removes its files.
func (s *Server) Close() error { return errors.Join(s.Crash(), os.RemoveAll(s.folder)) }

func (s *Server) run(program string, args ...string) error {
	command := exec.Command(filepath.Join(s.programs, program), append(args, "--pgdata=data")...)
	command.Dir, command.SysProcAttr = s.folder, &syscall.SysProcAttr{Credential: s.owner}
	if output, err := command.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.folder, "server.log"))
		return fmt.Errorf("%s: %w\n%s%s", command, err, output, log[max(len(log)-2000, 0):])
	}
	return nil
}
