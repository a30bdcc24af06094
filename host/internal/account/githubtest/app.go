package githubtest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// InstallApp installs a GitHub App, and returns the file of its private key.
func (s *Server) InstallApp(t testing.TB) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "app.pem")
	encoded := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	require.NoError(t, os.WriteFile(file, encoded, 0o600))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.appKey = &key.PublicKey
	return file
}

// RevokeTokens ends every token, as suspending an installation does.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// authentic wants the App's own signature on its two endpoints, and a token elsewhere.
func (s *Server) authentic(r *http.Request) bool {
	credential := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !strings.Contains(r.URL.Path, "/installation") {
		return s.tokens[credential]
	}
	dot := strings.LastIndexByte(credential, '.')
	if dot < 0 || s.appKey == nil {
		return false
	}
	signature, err := base64.RawURLEncoding.DecodeString(credential[dot+1:])
	digest := sha256.Sum256([]byte(credential[:dot]))
	return err == nil && rsa.VerifyPKCS1v15(s.appKey, crypto.SHA256, digest[:], signature) == nil
}

func (s *Server) mintToken(w http.ResponseWriter, _ *http.Request) {
	token := "ghs_" + rand.Text()
	s.tokens[token] = true
	respond(w, http.StatusCreated, object{"token": token, "expires_at": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)})
}
