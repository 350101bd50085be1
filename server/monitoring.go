package server

import (
	"fmt"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Health returns why the server cannot do its work, or nil. It asks no other server.
func (s *Server) Health() error {
	switch cause := s.replica.Fault(); {
	case s.closing.Err() != nil:
		return structs.ErrUnavailable.Withf("the server is closed")
	case cause != nil:
		return structs.ErrUnavailable.Withf("the server has stopped following the log: %v", cause)
	case s.replica.Leadership().ID == s.ID() && !s.Leads():
		return structs.ErrUnavailable.Withf("the server leads, but is not taking writes")
	case s.Leader() == "":
		return structs.ErrUnavailable.Withf("no leader: %s", s.replica.WhyLeaderless())
	}
	return nil
}

// Metrics returns the server's metrics, for a Prometheus registry. To put several
// servers in one, give each a label with [prometheus.WrapRegistererWith].
//
// A scrape takes no lock that writes hold, so it answers while they are stuck.
func (s *Server) Metrics() prometheus.Collector { return metrics.Report(s.report) }

func (s *Server) report(to metrics.Sink) {
	a := s.admission
	to.Include(a.refusals, s.leaderChanges)
	to.Flag("server_healthy", "Whether the server has a leader and follows the log.", s.Health() == nil)
	to.Gauges("writes_waiting", "Writes that wait for a leader, their turn or the disk.", "from",
		map[string]int{"users": a.users.Used(), "nodes": a.nodes.Used()})
	s.reportRaft(to)
	if s.rpc != nil {
		s.rpc.Report(to)
	}
	if t := s.term.Load(); t != nil { // Only the leader counts the records, so that sums over servers are right.
		t.report(to)
		reportNodes(to, s.store.Current())
		reportJobs(to, s.store.Current())
	}
}

func (s *Server) reportRaft(to metrics.Sink) {
	raft := s.replica.Stats()
	to.Flag("raft_leader", "Whether this server leads.", s.Leads())
	to.Gauge("raft_term", "Raft's current term.", float64(raft.Term))
	to.Gauge("raft_peers", "Servers in the cluster, this one included.", float64(raft.Servers))
	to.Gauge("raft_last_index", "The last entry in this server's log.", float64(raft.LastIndex))
	to.Gauge("raft_commit_index", "The last entry that it knows to be committed.", float64(raft.CommitIndex))
	to.Gauge("raft_applied_index", "The last entry that it has passed to its state.", float64(raft.AppliedIndex))
	to.Gauge("raft_last_contact_seconds", "Time since it heard from a leader; 0 on the leader.", s.LastContact().Seconds())
	if s.Leads() {
		to.Gauge("raft_failure_tolerance", "Servers that could fail without the loss of a quorum.", float64(s.replica.Members().FailureTolerance))
	}
}

// countLeaders returns when the server closes.
func (s *Server) countLeaders() {
	for s.closing.Err() == nil {
		leader := s.replica.Leadership()
		if leader.ID != "" {
			s.leaderChanges.Inc()
		}
		select {
		case <-leader.Context.Done():
		case <-s.closing.Done():
		}
	}
}

// termMetrics start from 0 in each term, which Prometheus takes as it does a restart.
type termMetrics struct {
	commits, plans, evals prometheus.Histogram
	rejections            prometheus.Counter
}

func newTermMetrics() termMetrics {
	return termMetrics{
		commits:    metrics.NewLatency("commit_seconds", "Time to make a batch of writes durable on a quorum."),
		plans:      metrics.NewLatency("plan_seconds", "Time to make and verify one plan."),
		evals:      metrics.NewLatency("evaluation_seconds", "Time from when an evaluation is ready until it is planned."),
		rejections: metrics.NewCounter("plan_rejections_total", "Plans that were rejected, wholly or in part, and made again."),
	}
}

func (t *term) report(to metrics.Sink) {
	m := t.metrics
	to.Include(m.commits, m.plans, m.evals, m.rejections)
	to.Gauges("evaluations", "Open evaluations.", "queue", map[string]int{
		"ready": int(t.ready.Load()), "delayed": int(t.delayed.Load()), "blocked": int(t.blocked.Load()),
	})
	to.Gauge("write_backlog_batches", fmt.Sprintf("Full batches that wait for the disk; users' writes wait at %d.", maxBacklog), float64(t.backlog.Load()))
	to.Counter("heartbeats_total", "Heartbeats from nodes.", float64(t.heard.Load()))
	to.Counter("heartbeats_missed_total", "Times that a node has fallen silent.", float64(t.missed.Load()))
	to.Counter("stalls_total", "Times that the leader did not run for half the heartbeat grace.", float64(t.stalls.Load()))
}

func reportNodes(to metrics.Sink, st *state.Snapshot) {
	nodes := zeroes(structs.NodeInitializing, structs.NodeReady, structs.NodeDisconnected, structs.NodeDown)
	for node := range st.Nodes("") {
		nodes[string(node.Status)]++
	}
	to.Gauges("nodes", "Nodes.", "status", nodes)
}

func reportJobs(to metrics.Sink, st *state.Snapshot) {
	jobs := zeroes(structs.JobPending, structs.JobRunning, structs.JobDead)
	var sum structs.GroupSummary
	for key := range st.JobKeys(structs.JobKey{}) {
		summary := st.JobSummary(key)
		if summary == nil {
			continue
		}
		jobs[string(summary.Status)]++
		for _, g := range summary.Groups {
			sum = structs.GroupSummary{
				Queued: sum.Queued + g.Queued, Starting: sum.Starting + g.Starting, Running: sum.Running + g.Running,
				Complete: sum.Complete + g.Complete, Failed: sum.Failed + g.Failed, Lost: sum.Lost + g.Lost, Unknown: sum.Unknown + g.Unknown,
			}
		}
	}
	to.Gauges("jobs", "Jobs.", "status", jobs)
	to.Gauges("allocations", "Allocations, as the jobs' summaries count them.", "status", map[string]int{
		"queued": sum.Queued, "starting": sum.Starting, "running": sum.Running,
		"complete": sum.Complete, "failed": sum.Failed, "lost": sum.Lost, "unknown": sum.Unknown,
	})
}

// zeroes keeps a status that nothing has from dropping out of graphs and alerts.
func zeroes[Status ~string](statuses ...Status) map[string]int {
	counts := map[string]int{}
	for _, status := range statuses {
		counts[string(status)] = 0
	}
	return counts
}

// readings are the engine's as of its last step, for those who must not wait for its lock.
type readings struct {
	backlog                 atomic.Int64
	ready, delayed, blocked atomic.Int64 // evaluations
	heard, missed, stalls   atomic.Int64
}

func (r *readings) take(e *engine.Engine) {
	evals, beats := e.Evaluations(), e.Heartbeats()
	r.backlog.Store(int64(e.Backlog()))
	r.ready.Store(int64(evals.Ready))
	r.delayed.Store(int64(evals.Delayed))
	r.blocked.Store(int64(evals.Blocked))
	r.heard.Store(int64(beats.Heard))
	r.missed.Store(int64(beats.Missed))
}
