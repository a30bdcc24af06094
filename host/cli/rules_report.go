package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/ruletest"
)

// testReport is what "rules test --json" prints.
type testReport struct {
	Passed int               `json:"passed"`
	Failed int               `json:"failed"`
	Cases  []ruletest.Result `json:"cases"`
}

func (a *app) reportCases(results []ruletest.Result, verbose bool) (err error) {
	report := testReport{Cases: results}
	for _, result := range results {
		if result.Passed {
			report.Passed++
		} else {
			report.Failed++
		}
	}
	if a.json {
		err = a.print(report)
	} else {
		_, err = io.WriteString(printable{a.stdout}, report.format(verbose))
	}
	if err == nil && report.Failed > 0 {
		return exitFailed
	}
	return err
}

func (r testReport) format(verbose bool) string {
	var out strings.Builder
	for _, result := range r.Cases {
		verdict := "ok  "
		if !result.Passed {
			verdict = "FAIL"
		}
		fmt.Fprintf(&out, "%s  %s%s\n", verdict, result.Name, inexactMark(result.Run))
		details := labelled{&out}
		details.write("problem", result.Problems...)
		if verbose || !result.Passed {
			details.writeRun(result.Run)
		}
	}
	fmt.Fprintf(&out, "\n%d passed, %d failed\n", r.Passed, r.Failed)
	return out.String()
}

func inexactMark(run api.DryRun) string {
	if run.Inexact {
		return " (inexact)"
	}
	return ""
}

// labelled writes indented lines with a label in the margin. Every line of an
// entry is indented, so a rule's text cannot pass for the report's own.
// Invisible characters are spelt out, since one may be why a rule did not match.
type labelled struct{ out *strings.Builder }

func (l labelled) write(label string, entries ...string) {
	for _, entry := range entries {
		for line := range strings.Lines(string(escapeInvisible([]byte(entry)))) {
			fmt.Fprintf(l.out, "      %-8s %s\n", label, strings.TrimSuffix(line, "\n"))
			label = ""
		}
	}
}

func (l labelled) writeRun(run api.DryRun) {
	var reads, calls []string
	for _, read := range run.Reads {
		if read.Pointer == "" {
			reads = append(reads, "the whole document")
		} else {
			reads = append(reads, read.Pointer+" "+showValue(read.Value))
		}
	}
	if run.MoreReads {
		reads = append(reads, "… and more")
	}
	for _, call := range run.Calls {
		calls = append(calls, strings.TrimSuffix(call.Name+" "+call.Request+" → "+call.Error, " → "))
	}
	l.write("read", reads...)
	l.write("call", calls...)
	l.write("log", run.Logs...)
	if run.Status == api.OutcomeFailed {
		l.write("failed", run.Failure+": "+run.Reason)
		l.write("stack", run.Stack...)
		return
	}
	l.write("answer", showAnswer(run.Answer)...)
	l.write("refused", run.Reason)
}

// showValue does not spell out an object, which a rule mostly only looks into.
func showValue(value string) string {
	switch {
	case value == "":
		return "is absent"
	case value[0] == '{':
		return "is an object"
	}
	return "= " + value
}

// showAnswer gives each field of an answer a line.
func showAnswer(answer json.RawMessage) (lines []string) {
	fields := dryrun.Flatten(answer)
	for _, pointer := range slices.Sorted(maps.Keys(fields)) {
		if len(fields) == 1 || !fields.IsObject(pointer) {
			lines = append(lines, strings.TrimPrefix(pointer+" = "+fields.Show(pointer), " = "))
		}
	}
	return lines
}
