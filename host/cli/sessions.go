package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hookcell/hookcell/host/api"
)

func init() {
	render(api.SessionsLogs.Contract, showSessionEvent)
	render(api.SessionsDiff.Contract, showSessionDiff)
	render(api.SessionsUsage.Contract, showSessionUsage)
	render(api.SessionsClaimNext.Contract, showClaim)
	for _, op := range []*api.Contract{
		api.SessionsApprove.Contract, api.SessionsReject.Contract, api.SessionsCancel.Contract, api.SessionsRetry.Contract,
		api.SessionsFollowUp.Contract, api.SessionsRenew.Contract, api.SessionsComplete.Contract,
	} {
		render(op, showSessionStatus)
	}
}

// showSessionEvent indents an event's later lines, so that an agent's text
// cannot pass for another event.
func showSessionEvent(w io.Writer, e api.SessionEvent) error {
	head := fmt.Sprintf("%s  %-11s  ", e.At.Local().Format(time.TimeOnly), e.Type)
	body := strings.TrimRight(strings.TrimRight(e.Text, "\n")+"\n"+e.Detail, "\n")
	_, err := fmt.Fprintln(w, head+strings.ReplaceAll(body, "\n", "\n"+strings.Repeat(" ", len(head))))
	return err
}

func showSessionDiff(w io.Writer, d api.SessionDiff) error {
	if d.Truncated {
		d.Diff += "\n[the rest is too long to keep]\n"
	}
	_, err := io.WriteString(w, d.Diff)
	return err
}

func showSessionStatus(w io.Writer, s api.Session) error {
	line := s.ID + " " + string(s.Status)
	if s.Reason != "" {
		line += ": " + s.Reason
	}
	if !s.LeaseExpiresAt.IsZero() {
		line += ", leased until " + localTime(s.LeaseExpiresAt)
	}
	_, err := fmt.Fprintln(w, line)
	return err
}

func showClaim(w io.Writer, claim api.SessionClaim) error {
	if claim.Session != nil {
		return writeFields(w, claim)
	}
	_, err := fmt.Fprintln(w, "No session is ready.")
	return err
}

func showSessionUsage(w io.Writer, u api.SessionUsage) error {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	budget := func(name string, b api.Budget) {
		fmt.Fprintf(aligned, "%s\t%s\t%s\n", name, humanize.Comma(b.Used), humanize.Comma(b.Limit))
	}
	fmt.Fprintln(aligned, "BUDGET\tUSED\tLIMIT")
	budget("agents now", u.Concurrent)
	budget("sessions a day", u.Sessions)
	budget("tokens a day", u.Tokens)
	for _, rule := range slices.Sorted(maps.Keys(u.Rules)) {
		budget("sessions an hour: "+rule, u.Rules[rule])
	}
	fmt.Fprintln(aligned, "\nSTATUS\tSESSIONS")
	for _, status := range api.SessionStatuses {
		fmt.Fprintf(aligned, "%s\t%s\n", status, humanize.Comma(u.Counts[status]))
	}
	_ = aligned.Flush() // A Builder takes everything.
	if active := slices.DeleteFunc(u.Hours, func(h api.SessionHour) bool { return h == api.SessionHour{Start: h.Start} }); len(active) > 0 {
		out.WriteString("\n")
		_ = writeTable(&out, active)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
