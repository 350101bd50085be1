// Package outcome tells success from failure, which a job's status does not: a
// job is "dead" whether its work succeeded, failed or was stopped.
package outcome

import (
	"slices"

	"github.com/drover-sched/drover/internal/dependency"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Outcome is the one word that a list of jobs shows for each.
type Outcome string

// The outcomes.
const (
	Pending  Outcome = "pending"
	Running  Outcome = "running"
	Stopping Outcome = "stopping" // it was stopped, and some of its work has yet to exit
	Stopped  Outcome = "stopped"
	Complete Outcome = "complete" // all its work has succeeded
	Failed   Outcome = "failed"   // it lacks work that it asks for, and is owed no retry
	Dead     Outcome = "dead"     // it has no work to be judged by, as when its counts are 0
)

// Of returns the outcome of the current version of a job.
func Of(view *state.View, job *structs.Job) Outcome {
	summary := view.JobSummary(job.Key())
	switch {
	case job.Stop && summary.Status == structs.JobDead:
		return Stopped
	case job.Stop:
		return Stopping
	case summary.Status == structs.JobPending:
		return Pending
	case summary.Status == structs.JobRunning && job.Type == structs.JobTypeSystem && failedEverywhere(view, job, summary):
		return Failed
	case summary.Status == structs.JobRunning:
		return Running
	}
	return ofDead(view, job, summary)
}

// failedEverywhere judges a system job, whose status is running for as long as it is not stopped.
func failedEverywhere(view *state.View, job *structs.Job, summary *structs.JobSummary) bool {
	for _, group := range summary.Groups {
		if group.Queued+group.Starting+group.Running+group.Unknown > 0 {
			return false
		}
	}
	return slices.ContainsFunc(view.JobAllocations(job.Key()), func(a *structs.Allocation) bool {
		return a.Client == structs.ClientFailed && a.Job.ModifyIndex == job.ModifyIndex
	})
}

func ofDead(view *state.View, job *structs.Job, summary *structs.JobSummary) Outcome {
	var complete, failed int
	for _, group := range summary.Groups {
		complete += group.Complete
		failed += group.Failed + group.Lost
	}
	wantsWork := slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return g.Count > 0 })
	// The counts settle most batch work. If they are mixed, only the allocations tell whether each failure was made good.
	switch isBatch := job.Type.RunsOnce() && !job.Type.PerNode(); {
	case isBatch && failed == 0 && complete > 0:
		return Complete
	case isBatch && complete == 0 && failed > 0:
		return Failed
	case !wantsWork:
		return Dead
	case complete+failed == 0: // No node suited a sysbatch job, or a wait for another job timed out.
		return Failed
	case dependency.Check(view, job.Key(), structs.UntilComplete).Met:
		return Complete
	}
	return Failed
}
