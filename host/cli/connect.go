package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/node"
	"github.com/hookcell/hookcell/host/internal/text"
)

// client returns a client of the server named by the environment, or else of
// the one that runs on the data folder.
func (a *app) client() (*api.Client, error) {
	client := &api.Client{URL: strings.TrimSpace(os.Getenv("HOOKCELL_URL")), Token: strings.TrimSpace(os.Getenv("HOOKCELL_TOKEN"))}
	if client.URL == "" || client.Token == "" {
		if err := a.fillFromDataFolder(client); err != nil {
			return nil, err
		}
	}
	if address, err := url.Parse(client.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, api.ErrInvalid.With("HOOKCELL_URL must be like http://127.0.0.1:3080, got %q", client.URL)
	}
	return client, nil
}

func (a *app) fillFromDataFolder(client *api.Client) error {
	config, err := a.loadConfig(nil)
	if err != nil {
		return err
	}
	localURL, err := readLine(filepath.Join(config.Data, node.AdminURLFile))
	if err != nil && client.URL == "" {
		return err
	}
	localURL = cmp.Or(localURL, node.LocalURL(config.Admin.Listen)+config.Admin.BasePath)
	client.URL = cmp.Or(client.URL, localURL)
	if client.Token != "" {
		return nil
	}
	// This machine's admin token is not for a server elsewhere.
	if client.URL != localURL && !onLoopback(client.URL) {
		return api.ErrUnauthenticated.With("HOOKCELL_URL is set and HOOKCELL_TOKEN is not").Suggest("Set HOOKCELL_TOKEN to a token of that server.")
	}
	tokenFile := filepath.Join(config.Data, node.TokenFile)
	if client.Token, err = readLine(tokenFile); err == nil && client.Token == "" {
		return api.ErrUnauthenticated.With("no token: HOOKCELL_TOKEN is not set, and there is none in %s", tokenFile).
			Suggest("Start the server with hookcell serve, name its folder with --data, or set HOOKCELL_TOKEN.")
	}
	return err
}

// readLine returns "" for a file that does not exist.
func readLine(path string) (string, error) {
	content, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func onLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}
