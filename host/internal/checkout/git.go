package checkout

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/internal/confine"
	"github.com/hookcell/hookcell/host/internal/redact"
	"github.com/hookcell/hookcell/host/internal/text"
)

// maxOutputBytes bounds a listing, which a few hostile trees can make endless.
const maxOutputBytes = 128 << 20

// settings and the repository's own config, which the host writes, are all the
// configuration that git sees. With no driver defined, attributes run nothing.
var settings = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.protectHFS=true", "core.logAllRefUpdates=false",
	"protocol.allow=never", "protocol.https.allow=always", "protocol.http.allow=always", "protocol.file.allow=always",
	// Git would send the credential on to the new address.
	"http.followRedirects=false",
	"http.lowSpeedLimit=1", "http.lowSpeedTime=120",
	"gc.autoDetach=false", "maintenance.autoDetach=false",
	// No ref holds a pull request's commits, and a push may need them weeks later.
	"gc.pruneExpire=90.days.ago",
}

var networkVariables = []string{
	"PATH", "HTTPS_PROXY", "https_proxy", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
}

// git runs commands in one repository. Its fields are set on copies of it.
type git struct {
	dir, workTree string
	credential    Credential
	secrets       *redact.Secrets
	stdin         io.Reader
}

func (g git) reading(input string) git {
	g.stdin = strings.NewReader(input)
	return g
}

// output returns what the command printed.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	stdout := cappedBuffer{limit: maxOutputBytes}
	err := g.stream(ctx, &stdout, args...)
	if stdout.full {
		return "", fmt.Errorf("git %s printed more than %d MiB", args[0], maxOutputBytes>>20)
	}
	return stdout.data.String(), err
}

// line is output without the final newline.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	output, err := g.output(ctx, args...)
	return strings.TrimSpace(output), err
}

func (g git) run(ctx context.Context, args ...string) error { return g.stream(ctx, nil, args...) }

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	program, err := confine.LookPath("git")
	if err != nil {
		return err
	}
	stderr := cappedBuffer{limit: 1 << 20}
	err = confine.Command{
		Args: append([]string{program}, args...), Env: g.environment(), Dir: g.workTree,
		Stdin: g.stdin, Stdout: stdout, Stderr: &stderr,
	}.Run(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	said := g.secrets.Redact(text.Printable(stderr.data.String()))
	return fmt.Errorf("git %s: %s (%w)", args[0], text.Line(said, 1000), err)
}

// environment carries the credential too: unlike arguments, it is closed to
// other processes, and unlike a URL it is written nowhere.
func (g git) environment() []string {
	env := []string{"GIT_DIR=" + g.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "HOME=/dev/null", "LC_ALL=C"}
	if g.workTree != "" {
		env = append(env, "GIT_WORK_TREE="+g.workTree)
	}
	for _, name := range networkVariables {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	config := settings
	if g.credential != (Credential{}) {
		basic := base64.StdEncoding.EncodeToString([]byte(g.credential.Username + ":" + g.credential.Password))
		g.secrets.Add(g.credential.Password, basic)
		config = append(slices.Clip(config), "http.extraHeader=Authorization: Basic "+basic)
	}
	for i, setting := range config {
		key, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(config)))
}

// create makes the repository, or leaves one that exists as it is.
func (g git) create(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Join(g.dir, "info"), 0o700); err != nil {
		return err
	}
	if g.workTree == "" {
		return g.run(ctx, "init", "--quiet", "--template=", "--bare")
	}
	return g.run(ctx, "init", "--quiet", "--template=")
}

// answeredNo reports the status with which git says "none" rather than "failed".
func answeredNo(err error) bool { return errors.Is(err, confine.ExitError(1)) }

type cappedBuffer struct {
	data  bytes.Buffer
	limit int
	full  bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > b.limit {
		b.full = true
		return 0, io.ErrShortWrite
	}
	return b.data.Write(p)
}
