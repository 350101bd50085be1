package engine

import (
	"slices"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/structs"
)

// This file says which jobs a change to a node concerns.

func (e *Engine) evalsForArrival(node *structs.Node) []structs.Evaluation {
	return e.evalsFor(e.wanting(node), structs.TriggerNodeUpdate, node.ID)
}

// evalsForLoss evaluates the jobs that have work on a node, or expect to.
func (e *Engine) evalsForLoss(nodeID string) []structs.Evaluation {
	jobs := jobsOf(slices.DeleteFunc(e.state.NodeAllocations(nodeID), (*structs.Allocation).Finished))
	return e.evalsFor(append(jobs, e.countingOnNodes()...), structs.TriggerNodeUpdate, nodeID)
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

// behindOn returns the jobs that have yet to update their allocations on a node.
func (e *Engine) behindOn(nodeID string) []*structs.Job {
	return jobsOf(slices.DeleteFunc(e.state.NodeAllocations(nodeID), func(a *structs.Allocation) bool {
		job := e.state.Job(a.Job.Key())
		return !a.Live() || job == nil || job.ModifyIndex == a.Job.ModifyIndex
	}))
}
