package server_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// scrape returns a server's values by name, and then the values of their labels.
func (r *rig) scrape() map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	must.NoError(r.t, registry.Register(r.Metrics()))
	families, err := registry.Gather()
	must.NoError(r.t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name := family.GetName()
			for _, label := range m.GetLabel() {
				name += " " + label.GetValue()
			}
			values[name] = m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return values
}

func TestAFollowerPassesOnTheLeadersRefusal(t *testing.T) {
	c := startCluster(t, 3, func(config *server.Config) {
		config.Limits.MaxPendingEvals, config.SchedulerConfig = 1, &structs.SchedulerConfig{PauseEvals: true}
		config.Cluster.ElectionTimeout = 1500 * time.Millisecond
	})
	leader := c.leader()
	follower := c.other(leader)
	follower.accepted(follower.SubmitJob(t.Context(), testutil.Job("first", 1), structs.SubmitOptions{}))
	_, err := follower.SubmitJob(t.Context(), testutil.Job("second", 1), structs.SubmitOptions{})
	must.ErrorIs(t, err, structs.ErrOverloaded)
	must.Nil(t, follower.state().Job(key("second")))
	follower.join("n1")

	led, followed := leader.scrape(), follower.scrape()
	must.Eq(t, 1, led["drover_overload_refusals_total max_pending_evals"])
	must.Eq(t, 1, led["drover_rpc_requests_total Job.Submit server_overloaded"])
	must.Eq(t, 1, led["drover_evaluations ready"])
	must.Eq(t, 1, led["drover_raft_leader"])
	must.Eq(t, 0, followed["drover_raft_leader"])
	must.Eq(t, 3, followed["drover_raft_peers"])
	must.MapNotContainsKey(t, followed, "drover_nodes ready")

	must.NoError(t, follower.Health())
	c.isolate(follower)
	c.until(func() bool { return follower.Health() != nil })
	must.ErrorContains(t, follower.Health(), "no leader")
}

func TestMetricsFollowTheWork(t *testing.T) {
	r := start(t, server.Config{})
	r.join("n1")
	r.run(testutil.Job("web", 2))
	r.run(testutil.Job("huge", 1, testutil.Memory(1<<20)))
	r.report(r.awaitLive("web", 2)[0], structs.ClientRunning)
	values := r.scrape()
	for name, want := range map[string]float64{
		"drover_evaluations ready": 0, "drover_evaluations blocked": 1, "drover_evaluations delayed": 0,
		"drover_nodes ready": 1, "drover_nodes down": 0, "drover_jobs running": 1, "drover_jobs pending": 1,
		"drover_allocations running": 1, "drover_allocations starting": 1, "drover_allocations queued": 1,
		"drover_heartbeats_total": 2, "drover_writes_waiting users": 0, "drover_server_healthy": 1,
	} {
		must.MapContainsKey(t, values, name)
		must.Eq(t, want, values[name], must.Sprint(name))
	}
	for _, name := range []string{"drover_commit_seconds", "drover_plan_seconds", "drover_evaluation_seconds", "drover_raft_commit_index"} {
		must.Positive(t, values[name], must.Sprint(name))
	}
}
