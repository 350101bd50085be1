// Package gc decides which records to forget. It takes only what no later
// decision about an existing job can depend on.
package gc

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/dependency"
	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Collector goes through the state at intervals, a part at a time, so that it
// never holds up other work for long.
type Collector struct {
	config structs.GCConfig
	next   time.Time
	cursor *structs.JobKey // where a sweep goes on; nil between sweeps
}

// recordsPerStep is about how many records one step looks at.
const recordsPerStep = 4096

// New returns a collector whose first sweep is one interval away.
func New(config structs.GCConfig, now time.Time) *Collector {
	config.JobAge = cmp.Or(config.JobAge, 4*time.Hour)
	config.EvalAge = cmp.Or(config.EvalAge, time.Hour)
	config.DeploymentAge = cmp.Or(config.DeploymentAge, time.Hour)
	config.NodeAge = cmp.Or(config.NodeAge, 24*time.Hour)
	config.Interval = cmp.Or(config.Interval, min(5*time.Minute, config.JobAge, config.EvalAge))
	return &Collector{config: config, next: now.Add(config.Interval)}
}

// Garbage is what may be forgotten.
type Garbage struct {
	Records []state.Forget
	Jobs    []structs.JobKey // with all that they own
	Nodes   []string
}

// NextTick returns when Step next has work.
func (c *Collector) NextTick() time.Time { return c.next }

// Step returns the garbage in the next part of the state.
func (c *Collector) Step(snapshot *state.Snapshot, graph *dependency.Graph, now time.Time) Garbage {
	s := sweep{state: snapshot, graph: graph, config: c.config, now: now}
	if c.cursor == nil {
		s.nodes()
		c.cursor = &structs.JobKey{}
	}
	for key := range snapshot.JobKeys(*c.cursor) {
		if s.seen >= recordsPerStep {
			*c.cursor = key
			return s.Garbage
		}
		s.job(key)
	}
	c.cursor, c.next = nil, now.Add(c.config.Interval)
	return s.Garbage
}

// All returns all the garbage there is, however young.
func All(snapshot *state.Snapshot, graph *dependency.Graph, now time.Time) Garbage {
	s := sweep{state: snapshot, graph: graph, now: now}
	s.nodes()
	for key := range snapshot.JobKeys(structs.JobKey{}) {
		s.job(key)
	}
	return s.Garbage
}

type sweep struct {
	Garbage
	state  *state.Snapshot
	graph  *dependency.Graph
	config structs.GCConfig
	now    time.Time
	seen   int
}

func (s *sweep) older(t time.Time, age time.Duration) bool { return age == 0 || s.now.Sub(t) >= age }

func unfinished(alloc *structs.Allocation) bool { return !alloc.Finished() }

func (s *sweep) nodes() {
	for node := range s.state.Nodes("") {
		if node.Status == structs.NodeDown && s.older(node.StatusTime, s.config.NodeAge) &&
			!slices.ContainsFunc(s.state.NodeAllocations(node.ID), unfinished) {
			s.Nodes = append(s.Nodes, node.ID)
		}
	}
}

func (s *sweep) job(key structs.JobKey) {
	job, allocs, evals := s.state.Job(key), s.state.JobAllocations(key), s.state.JobEvaluations(key)
	s.seen += 1 + len(allocs) + len(evals)
	if job != nil && s.over(job, allocs, evals) {
		s.Jobs = append(s.Jobs, key)
		return
	}
	forget := state.Forget{Job: key, Allocs: s.allocs(job, allocs), Deployments: s.deployments(key)}
	for _, eval := range evals {
		if !eval.Open() && s.older(eval.ModifyTime, s.config.EvalAge) {
			forget.Evals = append(forget.Evals, eval.ID)
		}
	}
	if job == nil && len(allocs)+len(evals) == 0 || len(forget.Allocs)+len(forget.Evals)+len(forget.Deployments) > 0 {
		s.Records = append(s.Records, forget)
	}
}

// allocs returns the IDs of those of a job's allocations that are garbage. The job is nil if it was purged.
func (s *sweep) allocs(job *structs.Job, allocs []*structs.Allocation) (ids []string) {
	lineage, forerunners := retention.Lineage{Allocs: allocs}, map[string]bool{}
	for _, alloc := range allocs {
		if alloc.Finished() && !retention.Needs(job, s.state.Node(alloc.NodeID), alloc) && !retention.Attests(job, alloc) {
			if s.older(alloc.FinishTime, s.config.EvalAge) {
				ids = append(ids, alloc.ID)
			}
			continue
		}
		for forerunner := range lineage.Forerunners(alloc) {
			forerunners[forerunner.ID] = true
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return forerunners[id] })
}

// over reports whether a job has ended, and nothing of it has stirred for long
// enough. A service is over only once stopped, as it may be scaled up or retried.
func (s *sweep) over(job *structs.Job, allocs []*structs.Allocation, evals []*structs.Evaluation) bool {
	recent := func(t time.Time) bool { return !s.older(t, s.config.JobAge) }
	stirs := func(a *structs.Allocation) bool {
		return unfinished(a) || recent(a.FinishTime) || retention.AwaitsNode(job, s.state.Node(a.NodeID), a)
	}
	if job.Origin == nil && len(s.state.JobVolumeClaims(job.Key())) > 0 { // Its next run must find its volumes.
		return false
	}
	if !job.Stop && s.graph.Inherited(job.Key()) { // Each new child must find that it has run.
		return false
	}
	return (job.Stop || job.Type.RunsOnce()) && s.state.JobStatus(job.Key()) == structs.JobDead && !recent(job.SubmitTime) &&
		!slices.ContainsFunc(allocs, stirs) && !slices.ContainsFunc(evals, (*structs.Evaluation).Open)
}

// deployments keeps the latest, which is what halts a failed rollout.
func (s *sweep) deployments(key structs.JobKey) (ids []string) {
	all := s.state.JobDeployments(key)
	for _, d := range all[:max(0, len(all)-1)] {
		if s.older(d.ModifyTime, s.config.DeploymentAge) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}
