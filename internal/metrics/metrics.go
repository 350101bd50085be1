// Package metrics has the few helpers that drover's Prometheus metrics share.
// There is no global registry, as a process may run several servers.
package metrics

import "github.com/prometheus/client_golang/prometheus"

const prefix = "drover_"

// Report is a collector that writes what is true at each scrape.
type Report func(Sink)

// Describe promises nothing, as what a server reports depends on whether it leads.
func (Report) Describe(chan<- *prometheus.Desc) {}

// Collect runs the report.
func (r Report) Collect(into chan<- prometheus.Metric) { r(into) }

// Sink takes the values of one scrape.
type Sink chan<- prometheus.Metric

// Include writes the values of other collectors.
func (s Sink) Include(collectors ...prometheus.Collector) {
	for _, c := range collectors {
		c.Collect(s)
	}
}

// Gauge writes one value.
func (s Sink) Gauge(name, help string, value float64) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.GaugeValue, value)
}

// Counter writes a count that is kept elsewhere.
func (s Sink) Counter(name, help string, value float64) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.CounterValue, value)
}

// Flag writes a gauge that is 1 or 0.
func (s Sink) Flag(name, help string, holds bool) {
	if holds {
		s.Gauge(name, help, 1)
	} else {
		s.Gauge(name, help, 0)
	}
}

// Gauges writes a count for each value of a label.
func (s Sink) Gauges(name, help, label string, counts map[string]int) {
	desc := prometheus.NewDesc(prefix+name, help, []string{label}, nil)
	for value, count := range counts {
		s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(count), value)
	}
}

// NewCounter returns a counter at 0.
func NewCounter(name, help string) prometheus.Counter {
	return prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
}

// NewCounters returns a family of counters. Callers must not choose the values of its labels freely.
func NewCounters(name, help string, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
}

// NewLatency returns a histogram of seconds.
func NewLatency(name, help string) prometheus.Histogram {
	buckets := []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}
	return prometheus.NewHistogram(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets})
}
