package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

func init() {
	render(api.DeliveriesExplain.Contract, showExplanation)
	render(api.RulesBacktest.Contract, showBacktest)
}

func showExplanation(w io.Writer, e api.Explanation) error {
	var out strings.Builder
	d := e.Delivery
	fmt.Fprintf(&out, "Delivery %s: %s from %s, received %s\n", d.ID, text.Line(d.Event, len(d.Event)), d.Source, localTime(d.ReceivedAt))
	if len(e.Rules) == 0 {
		fmt.Fprintf(&out, "\nThere is no rule for %s deliveries.\n", d.Kind)
	}
	details := labelled{&out}
	for _, rule := range e.Rules {
		stored := "not offered"
		if rule.Stored != nil {
			stored = string(rule.Stored.Status)
		}
		fmt.Fprintf(&out, "\n%s, version %d\n  Stored: %s\n", rule.RuleID, rule.Version, stored)
		details.write("why", rule.Why)
		if rule.Stored != nil {
			details.write("log", rule.Stored.Logs...)
		}
		if rule.Rerun == nil && stored == string(api.OutcomeFiltered) {
			continue
		}
		if rule.Rerun == nil {
			fmt.Fprintln(&out, "  No rerun")
			details.write("why", rule.Note)
			continue
		}
		fmt.Fprintf(&out, "  Rerun now, with no effect: %s%s\n", rule.Rerun.Status, inexactMark(*rule.Rerun))
		details.write("note", rule.Note)
		details.writeRun(*rule.Rerun)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func showBacktest(w io.Writer, b api.Backtest) error {
	type row struct {
		Version string `json:"version" table:""`
		api.BacktestSide
	}
	rows := []row{{fmt.Sprintf("live (%d)", b.LiveVersion), b.Live}, {"candidate", b.Candidate}}
	if b.LiveVersion == 0 {
		rows = rows[1:]
	}
	fmt.Fprintf(w, "Deliveries: %s\nSessions:   %s gained, %s lost, %s changed\nErrors:     %s new, %s mended\n", humanize.Comma(b.Deliveries),
		humanize.Comma(b.Gained), humanize.Comma(b.Lost), humanize.Comma(b.Changed), humanize.Comma(b.Broken), humanize.Comma(b.Mended))
	if b.Inexact > 0 {
		fmt.Fprintf(w, "Inexact:    %s, on which a capability was called and failed\n", humanize.Comma(b.Inexact))
	}
	fmt.Fprintln(w)
	if err := writeTable(w, rows); err != nil || len(b.Examples) == 0 {
		return err
	}
	fmt.Fprintln(w)
	return writeTable(w, b.Examples)
}
