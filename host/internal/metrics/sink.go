package metrics

import "github.com/prometheus/client_golang/prometheus"

// sink takes the samples of one scrape.
type sink chan<- prometheus.Metric

func (s sink) counter(desc *prometheus.Desc, value int64, labels ...string) {
	s.send(prometheus.NewConstMetric(desc, prometheus.CounterValue, float64(value), labels...))
}

func (s sink) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.send(prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...))
}

func (s sink) flag(desc *prometheus.Desc, set bool, labels ...string) {
	if set {
		s.gauge(desc, 1, labels...)
	} else {
		s.gauge(desc, 0, labels...)
	}
}

func (s sink) send(metric prometheus.Metric, err error) {
	if err != nil {
		s.failed(err)
		return
	}
	s <- metric
}

// failed has an error counted in promhttp_metric_handler_errors_total.
func (s sink) failed(err error) {
	if err != nil {
		s <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}
