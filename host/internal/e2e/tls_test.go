package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

// issue writes a new certificate for a public name, and returns a client that trusts only it.
func issue(t *testing.T, folder string) *http.Client {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"hooks.example.com"}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	cert, key = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "cert.pem"), cert, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "key.pem"), key, 0o600))

	trust := &tls.Config{ServerName: "hooks.example.com", RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(cert)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
}

func TestTLSWithRenewalAndTheLocalCLI(t *testing.T) {
	folder := t.TempDir()
	first := issue(t, folder)
	files := "{tls: {certFile: " + folder + "/cert.pem, keyFile: " + folder + "/key.pem}}"
	h := hosttest.Start(t, hosttest.Options{Config: "ingress: " + files + "\nadmin: " + files})
	var public []string
	h.Await("the addresses", func() bool {
		public = regexp.MustCompile(`ingress=https(\S+) admin=https(\S+)`).FindStringSubmatch(h.Log())
		return public != nil
	})
	get := func(client *http.Client, url string) int {
		response, err := client.Get(url)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	health := "https" + public[2] + "/health"
	require.Equal(t, http.StatusMethodNotAllowed, get(first, "https"+public[1]+"/github"))
	require.Equal(t, http.StatusOK, get(first, health))
	require.NotEqual(t, http.StatusOK, get(first, "http"+public[2]+"/health"))
	h.CLI("send", samplePullRequest, "--event", "pull_request", "--delivery-id", "local")
	require.Contains(t, h.CLI("deliveries", "list"), "local")

	second := issue(t, folder)
	require.Equal(t, []int{0, http.StatusOK}, []int{get(first, health), get(second, health)})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "key.pem"), []byte("half written"), 0o600))
	require.Equal(t, http.StatusOK, get(second, health))
	h.Stop()
	require.NotContains(t, h.Log(), "handshake error")
	require.Contains(t, h.CLIError("serve"), "key.pem")
}
