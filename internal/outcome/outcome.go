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
	listed := Listing{Type: job.Type, Status: summary.Status, Stop: job.Stop}
	for _, group := range summary.Groups {
		listed.Complete += group.Complete
		listed.Failed += group.Failed + group.Lost
	}
	if outcome, sure := listed.Outcome(); sure {
		return outcome
	}
	switch {
	case !slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return g.Count > 0 }):
		return Dead
	case dependency.Check(view, job.Key(), structs.UntilComplete).Met:
		return Complete
	}
	return Failed
}

// Listing is what a list of jobs says of one. It serves a caller that has no state to give to [Of].
type Listing struct {
	Type     structs.JobType
	Status   structs.JobStatus
	Stop     bool
	Complete int // allocations
	Failed   int // allocations, the lost among them
}

// Outcome returns Dead and false if only the job's allocations can tell, as when
// some have failed and others, which may have been their retries, are complete.
func (l Listing) Outcome() (outcome Outcome, sure bool) {
	switch isBatch := l.Type.RunsOnce() && !l.Type.PerNode(); {
	case l.Stop && l.Status == structs.JobDead:
		return Stopped, true
	case l.Stop:
		return Stopping, true
	case l.Status == structs.JobPending:
		return Pending, true
	case l.Status == structs.JobRunning:
		return Running, true
	case l.Complete+l.Failed == 0:
		return Dead, true
	case isBatch && l.Failed == 0:
		return Complete, true
	case isBatch && l.Complete == 0:
		return Failed, true
	}
	return Dead, false
}
