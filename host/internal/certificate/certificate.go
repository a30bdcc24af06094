// Package certificate serves TLS from files that may be renewed while the host runs.
package certificate

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/internal/text"
)

// Files is the key tls of a listener. Its zero value means plain HTTP.
type Files struct {
	// CertFile holds the certificate and then its chain, as PEM.
	CertFile string `koanf:"certFile"`
	KeyFile  string `koanf:"keyFile"`
}

// Enabled reports whether the listener speaks TLS.
func (f Files) Enabled() bool { return f != Files{} }

// Validate reads no file, so that a client can load the host's config.
func (f Files) Validate() error {
	if (f.CertFile == "") != (f.KeyFile == "") {
		return errors.New("set both certFile and keyFile")
	}
	return nil
}

// Listen opens a TCP listener, with TLS if it is enabled. It offers no HTTP/2,
// whose streams would escape the limits that are set for each connection.
func (f Files) Listen(address string, log hclog.Logger) (net.Listener, error) {
	if !f.Enabled() {
		return net.Listen("tcp", address)
	}
	pair := &pair{files: f, log: log}
	if err := pair.refresh(); err != nil {
		return nil, err
	}
	return tls.Listen("tcp", address, &tls.Config{GetCertificate: pair.current, NextProtos: []string{"http/1.1"}})
}

// pair is the last certificate and key that matched.
type pair struct {
	files Files
	log   hclog.Logger

	mu          sync.Mutex
	cert, key   []byte
	certificate *tls.Certificate
	failing     bool
}

// current reads the files again, which costs far less than the handshake that asks.
func (p *pair) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.refresh()
	if err != nil && !p.failing {
		p.log.Warn("keeping the earlier certificate", "error", err)
	}
	p.failing = err != nil
	return p.certificate, nil
}

func (p *pair) refresh() error {
	cert, err := text.ReadFile(p.files.CertFile)
	if err != nil {
		return fmt.Errorf("tls.certFile: %w", err)
	}
	key, err := text.ReadFile(p.files.KeyFile)
	if err != nil {
		return fmt.Errorf("tls.keyFile: %w", err)
	}
	if p.certificate != nil && bytes.Equal(cert, p.cert) && bytes.Equal(key, p.key) {
		return nil
	}
	certificate, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", p.files.CertFile, p.files.KeyFile, err)
	}
	p.cert, p.key, p.certificate = cert, key, &certificate
	return nil
}
