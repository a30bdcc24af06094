package node

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/admin"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/secret"
)

// TokenFile, in the data folder, holds the first admin token unless HOOKCELL_TOKEN does.
const TokenFile = "admin-token"

func (n *Node) openPipeline(ctx context.Context) (err error) {
	if n.AdminToken, err = adminToken(filepath.Join(n.config.Data, TokenFile)); err != nil {
		return err
	}
	n.secrets.Add(n.AdminToken)
	if database, err := url.Parse(n.config.Database); err == nil {
		password, _ := database.User.Password()
		n.secrets.Add(password, database.Query().Get("password"))
	}
	n.pipeline, err = pipeline.New(ctx, pipeline.Options{
		DB: n.db, AdminToken: n.AdminToken, AuditRetention: n.config.Admin.AuditRetention, Logger: n.log,
	})
	if err == nil {
		n.background(n.pipeline.Run)
	}
	return err
}

func adminToken(file string) (string, error) {
	if token := strings.TrimSpace(os.Getenv("HOOKCELL_TOKEN")); token != "" {
		return token, nil
	}
	if err := secret.Keep(file, access.NewSecret()); err != nil {
		return "", err
	}
	token := secret.New("", file).First()
	if token == "" {
		return "", fmt.Errorf("%s holds no token: delete it to have a new one made", file)
	}
	return token, nil
}

// AdminHandler serves the API, MCP, the console, metrics and health.
func (n *Node) AdminHandler() http.Handler { return admin.Handler(n.adminOptions()) }

func (n *Node) adminOptions() admin.Options {
	return admin.Options{Pipeline: n.pipeline, BasePath: n.config.Admin.BasePath, Ready: n.ready, Routes: n.adminRoutes}
}

// ready holds while the node could acknowledge a delivery.
func (n *Node) ready(ctx context.Context) error {
	// The probe's one page can fit where the journal's commit does not.
	if n.member.Writable(ctx) != nil || n.journal.Healthy() != nil {
		return api.ErrUnavailable.With("the database takes no writes")
	}
	return nil
}
