package engine

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/structs"
)

// evalsForNode returns the evaluations that any change to a known node calls for. It
// is given the node as it is, and as it will be. Three sets of jobs are concerned:
//
//  1. The per-node jobs that may want the node, if it will take placements.
//  2. The jobs of those of its allocations that the change unsettles.
//  3. The per-node jobs that are counting on some node.
//
// A service or batch job that only waits for room is the broker's to wake.
func (e *Engine) evalsForNode(old, node *structs.Node, trigger structs.Trigger) []structs.Evaluation {
	var jobs []*structs.Job
	if node.Schedulable() {
		jobs = e.wanting(node)
	}
	for _, alloc := range e.state.NodeAllocations(node.ID) {
		if e.unsettles(old, node, alloc) {
			jobs = append(jobs, alloc.Job)
		}
	}
	return e.evalsFor(append(jobs, e.countingOnNodes()...), trigger, node.ID)
}

// unsettles reports whether a change to its node may alter what becomes of an allocation.
func (e *Engine) unsettles(old, node *structs.Node, alloc *structs.Allocation) bool {
	switch {
	case old.Status != node.Status:
		return !inTouch(node) && !alloc.Finished()
	case !alloc.Live() || old.Ineligible != node.Ineligible && old.Drain == node.Drain:
		return false
	case old.Maintenance != node.Maintenance:
		return alloc.Job.Type != structs.JobTypeSystem
	}
	current := cmp.Or(e.state.Job(alloc.Job.Key()), alloc.Job)
	if old.Drain == node.Drain { // Its spec has changed, so a version that it has yet to take may suit it now.
		return current.ModifyIndex != alloc.Job.ModifyIndex
	}
	// The end of a drain matters if a window takes over, or if a surge is to be given up.
	return alloc.Job.Type == structs.JobTypeService &&
		(node.Draining() || node.Maintenance.Open || slices.ContainsFunc(current.Groups, (*structs.Group).Surges))
}

// wanting returns the per-node jobs that may want a node. A sysbatch job that
// has ended stays so, unless its work on this node was cut off.
func (e *Engine) wanting(node *structs.Node) []*structs.Job {
	return e.perNodeJobs(func(job *structs.Job) bool {
		return (constraint.InScope(job, node) || e.mayPlaceOldVersion(job)) &&
			(e.state.JobStatus(job.Key()) != structs.JobDead || e.owes(job, node.ID))
	})
}

// mayPlaceOldVersion reports whether a job's own scope is no guide to where it is placed.
func (e *Engine) mayPlaceOldVersion(job *structs.Job) bool {
	d := e.state.LatestDeployment(job.Key())
	return d != nil && d.JobIndex == job.ModifyIndex && (d.Active() || d.Status == structs.DeploymentFailed)
}

// owes reports whether a job has work to run again on a node.
func (e *Engine) owes(job *structs.Job, nodeID string) bool {
	return slices.ContainsFunc(e.state.NodeAllocations(nodeID), func(a *structs.Allocation) bool {
		return a.Job.Key() == job.Key() && retention.AwaitsNode(job, e.state.Node(nodeID), a)
	})
}

func (e *Engine) owesAnyOpenNode(job *structs.Job) bool {
	return slices.ContainsFunc(e.state.JobAllocations(job.Key()), func(a *structs.Allocation) bool {
		node := e.state.Node(a.NodeID)
		return node != nil && node.Schedulable() && retention.AwaitsNode(job, node, a)
	})
}

// countingOnNodes returns the per-node jobs that wait for some node, to make
// room, to take their new version or to free a distinct property's value, and
// must hear of each change to one. A job that is being planned may be about to.
func (e *Engine) countingOnNodes() []*structs.Job {
	undelayed := func(eval *structs.Evaluation) bool {
		return eval.Status == structs.EvalBlocked || !eval.WaitUntil.After(e.now)
	}
	return e.perNodeJobs(func(job *structs.Job) bool {
		return slices.ContainsFunc(e.state.OpenEvaluations(job.Key()), undelayed) || e.state.LatestDeployment(job.Key()).Active() ||
			hasDistinctProperty(job) && (e.state.JobStatus(job.Key()) != structs.JobDead || e.owesAnyOpenNode(job))
	})
}

func hasDistinctProperty(job *structs.Job) bool {
	distinct := func(c structs.Constraint) bool { return c.Operator == structs.OpDistinctProperty }
	return slices.ContainsFunc(job.Constraints, distinct) ||
		slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return slices.ContainsFunc(g.Constraints, distinct) })
}

func (e *Engine) perNodeJobs(chosen func(*structs.Job) bool) (jobs []*structs.Job) {
	for _, key := range e.perNode {
		if job := e.state.Job(key); chosen(job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
