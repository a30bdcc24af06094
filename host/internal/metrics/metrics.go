// Package metrics presents the services' own counters to Prometheus. It reads
// them during a scrape, so it adds nothing to the path of a delivery. Labels come
// from the config and from rule ids, never from a sender.
package metrics

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dispatch"
	"github.com/hookcell/hookcell/host/internal/ingress"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/reply"
	"github.com/hookcell/hookcell/host/internal/session"
)

// readTimeout keeps a silent database from costing the scrape its other metrics.
const readTimeout = 3 * time.Second

// Services are what is measured.
type Services struct {
	Ingress      *ingress.Ingress
	Runtime      *dispatch.Runtime
	Journal      *journal.Journal
	Sessions     *session.Service
	Replies      *reply.Service
	Ready        func(context.Context) error
	ReloadFailed func() bool
}

// Handler answers scrapes. What cannot be read from the database is left out.
func Handler(services Services) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{services})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, Registry: registry})
}

var (
	buildInfo    = describe("build_info", "Always 1.", "version")
	ready        = describe("ready", "1 while the node can store a delivery.")
	reloadFailed = describe("config_reload_failed", "1 if the last reload was refused.")

	requests  = describe("ingress_requests_total", "Requests to a source, by the HTTP status sent.", "source", "status")
	hasSecret = describe("source_has_secret", "0 while a source has no secret, and so answers 503.", "source")

	callTime     = describe("rule_call_duration_seconds", "Time of the calls that ran a rule.", "rule")
	cachedCalls  = describe("rule_cached_total", "Deliveries that a rule was known to answer with null.", "rule")
	ruleOutcomes = describe("rule_outcomes_total", "Matches and failures of a rule.", "rule", "outcome")
	ruleFailures = describe("rule_failures_total", "Calls that failed, and answers that were refused.", "rule")

	backlog     = describe("backlog_calls", "Calls that wait in the journal, for the whole cluster.")
	ruleBacklog = describe("rule_backlog_calls", "Calls that wait for one rule that has fallen behind, for the whole cluster.", "rule")
	journalSize = describe("journal_bytes", "Size of the stored deliveries, as retention counts it.")

	sessions    = describe("sessions", "Stored sessions, for the whole cluster.", "status")
	budgetUsed  = describe("budget_used", "Agents running now, and starts and tokens in the last day, for the whole cluster.", "budget")
	budgetLimit = describe("budget_limit", "The limit of each budget.", "budget")
	dailyCost   = describe("cost_usd_per_day", "Cost that agents reported in the last day, for the whole cluster.")

	replyAttempts = describe("reply_attempts_total", "Attempts to post a reply.", "outcome")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hookcell_"+name, help, labels, nil)
}

type collector struct{ Services }

// Describe sends nothing, which spares registration a visit to the database.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	out := sink(metrics)
	out.gauge(buildInfo, 1, api.Version())
	out.flag(reloadFailed, c.ReloadFailed())
	c.collectSources(out)
	c.collectRules(out)
	for outcome, count := range c.Replies.Attempts() {
		out.counter(replyAttempts, count, outcome)
	}
	out.failed(c.collectJournal(ctx, out))
	out.failed(c.collectSessions(ctx, out))
	out.flag(ready, c.Ready(ctx) == nil)
}

func (c collector) collectSources(out sink) {
	for _, source := range c.Ingress.Sources() {
		// An alert on a rate misses the first rise of a series that did not exist.
		byStatus := map[int]int64{source.SuccessStatus: source.Accepted, http.StatusUnauthorized: 0, http.StatusServiceUnavailable: 0}
		for _, refusal := range source.Refusals {
			byStatus[refusal.Status] += refusal.Count
		}
		for status, count := range byStatus {
			out.counter(requests, count, source.Name, strconv.Itoa(status))
		}
		out.flag(hasSecret, source.HasSecret, source.Name)
	}
}

func (c collector) collectRules(out sink) {
	for rule, stats := range c.Runtime.Stats() {
		buckets := map[float64]uint64{}
		for _, bucket := range stats.Times {
			buckets[time.Duration(bucket.Within).Seconds()] = uint64(bucket.Calls)
		}
		out.send(prometheus.NewConstHistogram(callTime, uint64(stats.Calls), time.Duration(stats.TotalTime).Seconds(), buckets, rule))
		out.counter(cachedCalls, stats.Cached, rule)
		out.counter(ruleFailures, stats.Failures, rule)
		for outcome, count := range stats.Outcomes {
			out.counter(ruleOutcomes, count, rule, string(outcome))
		}
	}
}

func (c collector) collectJournal(ctx context.Context, out sink) error {
	waiting, err := c.Journal.Backlog(ctx)
	if err != nil {
		return err
	}
	var total int64
	for _, rule := range waiting {
		if total += rule.Calls; rule.RuleID != journal.AllRules {
			out.gauge(ruleBacklog, float64(rule.Calls), rule.RuleID)
		}
	}
	out.gauge(backlog, float64(total))
	size, err := c.Journal.Size(ctx)
	if err == nil {
		out.gauge(journalSize, float64(size))
	}
	return err
}

func (c collector) collectSessions(ctx context.Context, out sink) error {
	usage, err := c.Sessions.Usage(ctx, api.SessionsUsageInput{})
	if err != nil {
		return err
	}
	for status, count := range usage.Counts {
		out.gauge(sessions, float64(count), string(status))
	}
	for name, budget := range map[string]api.Budget{"concurrent": usage.Concurrent, "sessions_per_day": usage.Sessions, "tokens_per_day": usage.Tokens} {
		out.gauge(budgetUsed, float64(budget.Used), name)
		out.gauge(budgetLimit, float64(budget.Limit), name)
	}
	var cost float64
	for _, hour := range usage.Hours {
		cost += hour.CostUSD
	}
	out.gauge(dailyCost, cost)
	return nil
}
