package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/structs"
)

func newRegistry(g *guard) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), metrics.Report(g.report))
	return registry
}

func (g *guard) report(to metrics.Sink) {
	to.Include(g.answers, g.refusals)
	to.Gauges("build_info", "Always 1.", "version", map[string]int{g.config.Version: 1})
	to.Gauge("http_connections", "Open HTTP connections.", float64(g.door.Open()))
	to.Gauge("http_request_bytes", "Bytes of HTTP requests that are being read or decided.", float64(g.userBytes.Used()+g.nodeBytes.Used()))
	if server := g.config.Server; server != nil {
		to.Include(server.Metrics())
	}
	if node := g.config.Agent; node != nil {
		status := node.Status()
		to.Gauge("client_silence_seconds", "How long the node has been out of touch with the servers.", status.Silence.Seconds())
		to.Gauge("client_allocations", "Allocations on the node, until they are cleared away.", float64(status.Allocations))
		to.Gauge("client_healthy_drivers", "Drivers that can run tasks now.", float64(len(node.Drivers())))
	}
}

func (g *guard) count(r *http.Request, p *pass) {
	method := r.Method
	if methods[method] == "" { // or callers could make any number of series
		method = "other"
	}
	g.answers.WithLabelValues(method, strconv.Itoa(p.status)).Inc()
}

func readMetrics(c *call) error {
	if c.NoMetrics {
		return structs.ErrNotFound.Withf("this agent's metrics are turned off by telemetry.prometheus_metrics")
	}
	registry := c.pass().guard.registry
	switch format := c.query.Get("format"); format {
	case "prometheus":
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(c.w, c.r)
		return nil
	case "", "json":
		families, err := registry.Gather()
		if err != nil {
			return err
		}
		return c.reply(summarize(families))
	default:
		return structs.ErrInvalid.Withf("format: %s is not prometheus or json", fieldpath.Quote(format))
	}
}

// summarize puts metrics in Nomad's shape. Counts are since the start, not for an interval.
func summarize(families []*dto.MetricFamily) api.MetricsSummary {
	all := api.MetricsSummary{Timestamp: time.Now().UTC().Round(time.Second).String(), Points: []api.PointValue{}}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name, labels := family.GetName(), map[string]string{}
			for _, label := range m.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			switch {
			case m.Gauge != nil:
				all.Gauges = append(all.Gauges, api.GaugeValue{Name: name, Value: float32(m.Gauge.GetValue()), DisplayLabels: labels})
			case m.Counter != nil:
				all.Counters = append(all.Counters, sampled(name, labels, int(m.Counter.GetValue()), m.Counter.GetValue()))
			case m.Histogram != nil:
				all.Samples = append(all.Samples, sampled(name, labels, int(m.Histogram.GetSampleCount()), m.Histogram.GetSampleSum()))
			}
		}
	}
	return all
}

func sampled(name string, labels map[string]string, count int, sum float64) api.SampledValue {
	return api.SampledValue{
		Name: name, DisplayLabels: labels, AggregateSample: &api.AggregateSample{Count: count, Sum: sum}, Mean: sum / float64(max(count, 1)),
	}
}
