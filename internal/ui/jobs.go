package ui

import (
	"iter"
	"slices"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/outcome"
	"github.com/drover-sched/drover/structs"
)

// maxJudged is the most jobs whose outcomes one page works out, to count them or to choose among them.
const maxJudged = 20_000

var (
	outcomes = []outcome.Outcome{outcome.Running, outcome.Pending, outcome.Failed, outcome.Complete, outcome.Stopping, outcome.Stopped, outcome.Dead}
	jobTypes = []structs.JobType{structs.JobTypeService, structs.JobTypeBatch, structs.JobTypeSystem, structs.JobTypeSysbatch}
)

type jobsView struct {
	Filter filter
	Type   structs.JobType
	Types  []structs.JobType
	List   jobList
	MayRun bool
}

// jobList is a page of jobs, and the links that narrow it to one outcome.
type jobList struct {
	Outcome outcome.Outcome
	Chips   []chip
	Stretch *stretch // nil unless there are too many jobs to choose among at once
	Page    page[jobRow]
}

type jobRow struct {
	Job     *structs.Job
	Kind    string
	Outcome outcome.Outcome
	Rollout string // the status of a deployment that needs attention, if there is one
	Work    bar    // its allocations, or a parent's children
}

func showJobs(v *visit) error {
	view := jobsView{Filter: v.filter(), Type: choice(v, "type", jobTypes), Types: jobTypes, MayRun: v.may(acl.Somewhere(acl.SubmitJob))}
	f, caller := view.Filter, v.caller()
	view.List = v.jobList(where(v.st.Jobs(structs.JobKey{}), func(job *structs.Job) bool {
		return f.covers(job.Namespace) && (view.Type == "" || job.Type == view.Type) && f.finds(job.ID, job.Name) &&
			caller.May(job.Namespace, acl.ListJobs) && (f.Search != "" || v.parentOf(job) == nil)
	}))
	return v.show("jobs", "Jobs", view)
}

// parentOf returns the job on whose page a child is listed, if that still exists.
func (v *visit) parentOf(job *structs.Job) *structs.Job {
	if job.Origin == nil {
		return nil
	}
	parent := v.st.Job(structs.JobKey{Namespace: job.Namespace, ID: job.Origin.ParentID})
	if parent == nil || parent.CreateIndex != job.Origin.ParentIndex {
		return nil
	}
	return parent
}

func (v *visit) jobList(all iter.Seq[*structs.Job]) jobList {
	jobs, list := slices.Collect(all), jobList{Outcome: choice(v, "status", outcomes)}
	var counts map[outcome.Outcome]int
	switch {
	case len(jobs) <= maxJudged:
		jobs, counts = v.withOutcome(jobs, list.Outcome)
	case list.Outcome != "":
		list.Stretch = stretchOf(v, len(jobs), maxJudged)
		jobs, _ = v.withOutcome(jobs[list.Stretch.First-1:list.Stretch.Last], list.Outcome)
	}
	list.Chips = chipsOf(v, "status", outcomes, counts)
	list.Page = mapRows(paginate(v, "page", slices.Values(jobs)), v.jobRow)
	return list
}

// withOutcome keeps the jobs that have an outcome, or all if it is empty, and counts every outcome.
func (v *visit) withOutcome(jobs []*structs.Job, wanted outcome.Outcome) ([]*structs.Job, map[outcome.Outcome]int) {
	counts := map[outcome.Outcome]int{}
	return slices.DeleteFunc(jobs, func(job *structs.Job) bool {
		its := outcome.Of(&v.st.View, job)
		counts[its]++
		return wanted != "" && its != wanted
	}), counts
}

func (v *visit) jobRow(job *structs.Job) jobRow {
	row := jobRow{Job: job, Kind: kindOf(job), Outcome: outcome.Of(&v.st.View, job)}
	if job.IsParent() {
		children := v.st.ChildCounts(job.Key())
		row.Work = barOf(0, part("running", children.Running), part("pending", children.Pending), part("ended", children.Dead))
		return row
	}
	var groups []structs.GroupSummary
	for _, group := range v.st.JobSummary(job.Key()).Groups {
		groups = append(groups, group)
	}
	row.Work = workBar(job, row.Outcome, groups...)
	if d := v.st.LatestDeployment(job.Key()); d != nil && d.JobIndex == job.ModifyIndex && v.caller().May(job.Namespace, acl.ReadJob) {
		row.Rollout = rolloutMark(d)
	}
	return row
}

func rolloutMark(d *structs.Deployment) string {
	unready := func(g structs.DeploymentGroup) bool { return g.Unpromoted() && !g.Satisfied() }
	switch {
	case d.Status == structs.DeploymentFailed:
		return "rollout failed"
	case d.Status == structs.DeploymentPaused:
		return "rollout paused"
	case d.Status != structs.DeploymentRunning:
		return ""
	case d.PromotesItself() || slices.ContainsFunc(d.Groups, unready):
		return "rolling out"
	}
	return "awaits promotion"
}

func kindOf(job *structs.Job) string {
	switch {
	case job.IsParent() && job.Periodic != nil:
		return "periodic"
	case job.IsParent():
		return "parameterized"
	}
	return string(job.Type)
}

// workBar sums up allocations. Those that have ended are a service's past, and are
// left out unless nothing else runs; of work that runs once they are the result.
func workBar(job *structs.Job, result outcome.Outcome, groups ...structs.GroupSummary) bar {
	var sum structs.GroupSummary
	for _, g := range groups {
		sum.Running, sum.Starting, sum.Queued, sum.Unknown = sum.Running+g.Running, sum.Starting+g.Starting, sum.Queued+g.Queued, sum.Unknown+g.Unknown
		if job.Type.RunsOnce() {
			sum.Complete += g.Complete
		}
		if job.Type.RunsOnce() || result != outcome.Stopped && g.Running+g.Starting == 0 {
			sum.Failed, sum.Lost = sum.Failed+g.Failed, sum.Lost+g.Lost
		}
	}
	return barOf(0, part("complete", sum.Complete), part("running", sum.Running), part("starting", sum.Starting), part("unknown", sum.Unknown),
		part("queued", sum.Queued), part("failed", sum.Failed), part("lost", sum.Lost))
}
