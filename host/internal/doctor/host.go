package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sys/unix"

	"github.com/hookcell/hookcell/host/internal/account"
	"github.com/hookcell/hookcell/host/internal/certificate"
	"github.com/hookcell/hookcell/host/internal/checkout"
	"github.com/hookcell/hookcell/host/internal/confine"
	"github.com/hookcell/hookcell/host/internal/secret"
	"github.com/hookcell/hookcell/host/internal/text"
)

const madeAtStart = "%s will be made at the first start"

func (e *examination) checkData() {
	folder := e.config.Data
	switch info, err := os.Stat(folder); {
	case errors.Is(err, fs.ErrNotExist):
		e.note("data", OK, madeAtStart, folder)
	case err != nil:
		e.note("data", Failed, "%v", err)
	case !info.IsDir() || unix.Access(folder, unix.W_OK) != nil:
		e.note("data", Failed, "%s is not a folder that this user can write", folder)
	case info.Mode().Perm()&0o007 != 0:
		e.note("data", Warning, "other users can open %s: chmod o= it", folder)
	default:
		e.note("data", OK, "%s", folder)
	}
}

func (e *examination) checkDatabase(ctx context.Context) {
	if e.config.Database == "" {
		return
	}
	settings, err := pgx.ParseConfig(e.config.Database)
	if err != nil {
		// The parser's message quotes the URL, which may hold a password.
		e.note("database", Failed, "not a valid PostgreSQL URL")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	connection, err := pgx.ConnectConfig(ctx, settings)
	if err == nil {
		err = connection.Close(ctx)
	}
	e.conclude("database", err, "PostgreSQL at "+settings.Host)
}

func (e *examination) checkCertificates() {
	check := func(listener string, files certificate.Files) {
		if !files.Enabled() {
			return
		}
		switch pair, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile); {
		case err != nil:
			e.note(listener+" tls", Failed, "%v", err)
		case time.Now().After(pair.Leaf.NotAfter):
			e.note(listener+" tls", Failed, "the certificate expired on %s", pair.Leaf.NotAfter.Format(time.DateOnly))
		default:
			e.note(listener+" tls", OK, "valid until %s", pair.Leaf.NotAfter.Format(time.DateOnly))
		}
	}
	check("ingress", e.config.Ingress.TLS)
	check("admin", e.config.Admin.TLS)
	check("entrypoints", e.config.Entrypoints.TLS)
}

func (e *examination) checkSecrets() {
	for _, source := range e.config.Sources {
		e.checkSecret("source "+source.Source, source.SecretEnv, source.SecretFile)
	}
	for _, a := range e.config.Accounts {
		e.checkSecret("account "+a.Name, a.TokenEnv, a.TokenFile+a.PrivateKeyFile)
	}
	for _, destination := range e.config.Destinations {
		if destination.URL != "" {
			e.checkSecret("destination "+destination.Name, destination.SecretEnv, destination.SecretFile)
		}
	}
}

func (e *examination) checkSecret(check, variable, file string) {
	source := secret.New(variable, file)
	e.secrets.Watch(source.Values)
	if file == "" {
		if source.First() == "" {
			e.note(check, Failed, "%s is not set in this environment", variable)
		} else {
			e.note(check, OK, "secret in %s", variable)
		}
		return
	}
	_, unreadable := text.ReadFile(file)
	switch info, err := os.Stat(file); {
	case errors.Is(err, fs.ErrNotExist) && file == e.config.GeneratedSecretFile():
		e.note(check, OK, madeAtStart, file)
	case err != nil || unreadable != nil:
		e.note(check, Failed, "%v", unreadable)
	case source.First() == "":
		e.note(check, Failed, "%s holds no secret", file)
	case info.Mode().Perm()&0o004 != 0:
		e.note(check, Warning, "other users can read %s: chmod o= it", file)
	default:
		e.note(check, OK, "secret in %s", file)
	}
}

func (e *examination) checkWorkspaceRoots() {
	boundary := confine.NewBoundary(e.config.PrivatePaths())
	for _, root := range e.config.Workspaces.Roots {
		_, err := os.ReadDir(root)
		if errors.Is(err, fs.ErrNotExist) && root == e.config.DefaultWorkspaceRoot() {
			e.note("workspace root", OK, madeAtStart, root)
		} else if exposed := boundary.CheckContent(confine.RealPath(root)); err == nil && exposed != nil {
			e.note("workspace root", Warning, "only folders inside it can be workspaces: %v", exposed)
		} else {
			e.conclude("workspace root", err, root)
		}
	}
}

func (e *examination) checkRepositories(ctx context.Context) {
	accounts, err := account.NewSet(e.config.Accounts, e.secrets)
	if err != nil {
		e.note("accounts", Failed, "%v", err)
		return
	}
	manager := checkout.NewManager(checkout.Options{Repositories: e.config.Repositories, Credential: accounts.Credential, Secrets: e.secrets})
	for _, repository := range e.config.Repositories {
		ctx, cancel := context.WithTimeout(ctx, networkTimeout)
		branch, err := manager.Probe(ctx, repository.Name)
		cancel()
		e.conclude("repository "+repository.Name, err, fmt.Sprintf("readable; its default branch is %s", branch))
	}
}
