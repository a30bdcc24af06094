// Package doctor checks that a host with a given config would work, by trying
// its parts. It changes nothing, so it may run beside a live server.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hookcell/hookcell/host/internal/config"
	"github.com/hookcell/hookcell/host/internal/redact"
)

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

// The statuses of a finding.
const (
	OK = "ok"
	// Warning marks what works, but less well or less safely than it could.
	Warning = "warning"
	Failed  = "failed"
)

// networkTimeout bounds each check of another machine.
const networkTimeout = 30 * time.Second

type examination struct {
	config  config.Config
	secrets *redact.Secrets
	report  func(Finding)
}

// Examine reports each finding as it is made. The error is for a check that
// could not be carried out.
func Examine(ctx context.Context, c config.Config, report func(Finding)) error {
	e := &examination{config: c, secrets: new(redact.Secrets), report: report}
	e.note("config", OK, "%s", cmp.Or(c.File, "no file, so the defaults"))
	e.checkData()
	e.checkDatabase(ctx)
	e.checkCertificates()
	e.checkSecrets()
	e.checkWorkspaceRoots()
	e.checkRepositories(ctx)
	return cmp.Or(e.checkAgents(ctx), ctx.Err())
}

func (e *examination) note(check, status, format string, args ...any) {
	e.report(Finding{Check: check, Status: status, Detail: e.secrets.Redact(fmt.Sprintf(format, args...))})
}

// conclude notes the error if there is one, and else that all is well.
func (e *examination) conclude(check string, err error, well string) {
	if err != nil {
		e.note(check, Failed, "%v", err)
	} else {
		e.note(check, OK, "%s", well)
	}
}
