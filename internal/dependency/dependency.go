// Package dependency says whether a job has come far enough for those that depend on it.
package dependency

import (
	"slices"

	"github.com/drover-sched/drover/internal/retention"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Verdict is where a job stands against a milestone. It has no counts, so that it seldom changes.
type Verdict struct {
	Met    bool
	Failed bool   // it will not be met unless somebody acts
	Why    string // unless it is met
}

// Check judges a job, which need not exist.
func Check(view *state.View, key structs.JobKey, until structs.Milestone) Verdict {
	job := view.Job(key)
	switch {
	case job == nil:
		return Verdict{Why: "it does not exist yet"}
	case job.Stop:
		return Verdict{Failed: true, Why: "it is stopped"}
	case job.IsParent():
		return Verdict{Failed: true, Why: "it runs nothing itself; depend on one of its children"}
	case until == structs.UntilComplete && !job.Type.RunsOnce():
		return Verdict{Failed: true, Why: "it is a " + string(job.Type) + " job, and so never completes"}
	case reached(view, job, until):
		return Verdict{Met: true}
	}
	return shortOf(view, job, until)
}

func shortOf(view *state.View, job *structs.Job, until structs.Milestone) Verdict {
	d := view.LatestDeployment(job.Key())
	switch dead := view.JobStatus(job.Key()) == structs.JobDead; {
	case until == structs.UntilHealthy && job.Type.RunsOnce():
		return Verdict{Failed: dead, Why: `it is a ` + string(job.Type) + ` job, and so is not judged healthy; use until = "started" or "complete"`}
	case d != nil && d.JobIndex == job.ModifyIndex && d.Status == structs.DeploymentFailed:
		return Verdict{Failed: true, Why: "its deployment has failed"}
	case dead && slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return g.Count > 0 }):
		return Verdict{Failed: true, Why: "it has ended without success"}
	}
	return Verdict{Why: "it has yet to get there"}
}

// reached asks the job's summary first, which spares a large job a count at each report.
func reached(view *state.View, job *structs.Job, until structs.Milestone) bool {
	summary, wanted := view.JobSummary(job.Key()), map[string]int{}
	for _, group := range job.Groups {
		counted := summary.Groups[group.Name]
		want, atMost := needed(job, group, counted, until)
		if want > atMost || until != structs.UntilStarted && job.Type.PerNode() && counted.Queued > 0 {
			return false
		}
		if want > 0 {
			wanted[group.Name] = want
		}
	}
	return len(wanted) > 0 && enough(view, job, until, wanted)
}

// needed returns how many of a group's allocations must get there, and how many can have.
func needed(job *structs.Job, group *structs.Group, counted structs.GroupSummary, until structs.Milestone) (want, atMost int) {
	switch want = group.Count; until {
	case structs.UntilStarted:
		return min(want, 1), counted.Running + counted.Complete + counted.Failed + counted.Unknown + counted.Lost
	case structs.UntilHealthy:
		atMost = counted.Running
	default:
		atMost = counted.Complete
	}
	if job.Type.PerNode() { // Then enough looks at every one that it has.
		want = min(want, 1)
	}
	return want, atMost
}

func enough(view *state.View, job *structs.Job, until structs.Milestone, wanted map[string]int) bool {
	for _, alloc := range view.JobAllocations(job.Key()) {
		switch {
		case !retention.FromThisRun(job, alloc):
		case gotThere(job, alloc, until):
			wanted[alloc.Group]--
		case job.Type.PerNode() && until != structs.UntilStarted && lags(alloc, until):
			return false
		}
	}
	for _, missing := range wanted {
		if missing > 0 {
			return false
		}
	}
	return true
}

func gotThere(job *structs.Job, alloc *structs.Allocation, until structs.Milestone) bool {
	succeeded := alloc.Client == structs.ClientComplete && alloc.Desired == structs.DesiredRun && job.Type.RunsOnce()
	switch until {
	case structs.UntilStarted:
		return alloc.Live() && !alloc.StartTime.IsZero() || succeeded
	case structs.UntilHealthy:
		return alloc.Available() && alloc.Next == "" && (!alloc.Canary || job.Type.PerNode())
	}
	return succeeded && (job.Type.PerNode() || alloc.Job.ModifyIndex == job.ModifyIndex)
}

// lags reports whether a per-node allocation that has not got there keeps its job back.
func lags(alloc *structs.Allocation, until structs.Milestone) bool {
	if until == structs.UntilHealthy {
		return alloc.Live()
	}
	return retention.IsLastWord(alloc)
}
