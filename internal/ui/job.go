package ui

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/internal/outcome"
	"github.com/drover-sched/drover/internal/periodic"
	"github.com/drover-sched/drover/structs"
)

// overviewAllocations is how many allocations a job's first page shows.
const overviewAllocations = 10

// jobHead is the top of each of a job's pages.
type jobHead struct {
	Job       *structs.Job
	Parent    *structs.Job
	Kind      string
	Outcome   outcome.Outcome
	Launch    time.Time // its next, or zero
	Tabs      []navLink
	MaySubmit bool
}

var jobTabs = []navLink{
	{Label: "Overview"}, {Label: "Allocations", Path: "/allocations"}, {Label: "Versions", Path: "/versions"},
	{Label: "Explanation", Path: "/explain"}, {Label: "Definition", Path: "/definition"},
}

func (v *visit) job() (*structs.Job, error) {
	key := v.jobKey()
	if job := v.st.Job(key); job != nil {
		return job, nil
	}
	return nil, key.NotFound()
}

func (v *visit) jobHead(tab string) (jobHead, error) {
	job, err := v.job()
	if err != nil {
		return jobHead{}, err
	}
	head := jobHead{Job: job, Parent: v.parentOf(job), Kind: kindOf(job), Outcome: outcome.Of(&v.st.View, job), MaySubmit: v.may(submitsJob(v))}
	if job.IsParent() && job.Periodic != nil && job.Parameterized == nil && !job.Stop {
		head.Launch = periodic.Next(job.Periodic, time.Now())
	}
	for _, link := range jobTabs {
		if job.IsParent() && link.Label == "Allocations" { // Its children have them.
			continue
		}
		head.Tabs = append(head.Tabs, navLink{Label: link.Label, Path: jobLink(job.Key()) + link.Path, Current: link.Label == tab})
	}
	return head, nil
}

type jobView struct {
	Head        jobHead
	Blockage    *blockage
	Setback     *setback
	Offers      []offerRow // that await its owner's answer
	Rollout     *rollout
	Groups      page[groupRow]
	MayScale    bool
	Allocations page[allocationRow]
	Children    jobList
}

type groupRow struct {
	*structs.Group
	Size  structs.Size // of one allocation, but for its whole cores
	Cores int
	Work  bar
}

func showJob(v *visit) error {
	head, err := v.jobHead("Overview")
	if err != nil {
		return err
	}
	job, summary := head.Job, v.st.JobSummary(head.Job.Key())
	view := jobView{Head: head, Blockage: v.blockage(job.Key()), Rollout: v.rollout(job), Offers: v.unansweredOffers(job.Key())}
	view.MayScale = !job.Stop && !job.IsParent() && !job.Type.PerNode() && v.may(scalesJob(v))
	view.Groups = mapRows(paginate(v, "groups", slices.Values(job.Groups)), func(g *structs.Group) groupRow {
		row := groupRow{Group: g, Size: g.Size(0), Work: workBar(job, head.Outcome, summary.Groups[g.Name])}
		for _, task := range g.Tasks {
			row.Cores += task.Resources.Cores
		}
		return row
	})
	if job.IsParent() {
		children := slices.Collect(v.st.Children(job.Key()))
		slices.Reverse(children) // Their IDs begin with the time.
		view.Children = v.jobList(slices.Values(children))
	}
	allocs := v.jobAllocations(job)
	if !job.Stop {
		view.Setback = v.latestSetback(allocs)
	}
	view.Allocations = mapRows(paginate(v, "allocations", liveFirst(allocs)), allocationRowOf)
	view.Allocations.Rows = view.Allocations.Rows[:min(len(view.Allocations.Rows), overviewAllocations)]
	return v.show("job", job.ID, view)
}

// jobAllocations leaves out those of a purged job of the same ID.
func (v *visit) jobAllocations(job *structs.Job) []*structs.Allocation {
	return slices.DeleteFunc(v.st.JobAllocations(job.Key()), func(a *structs.Allocation) bool { return a.Job.CreateIndex != job.CreateIndex })
}

// rollout is a job's latest deployment.
type rollout struct {
	*structs.Deployment
	Progress   page[rolloutGroup]
	Unpromoted bool
}

type rolloutGroup struct {
	*structs.DeploymentGroup
	Bar bar
}

// rollout returns nil unless the deployment is active, or of the current version, or failed and was followed by none.
func (v *visit) rollout(job *structs.Job) *rollout {
	d := v.st.LatestDeployment(job.Key())
	if d == nil || !d.Active() && d.JobIndex != job.ModifyIndex && d.Status != structs.DeploymentFailed {
		return nil
	}
	r := &rollout{Deployment: d}
	r.Unpromoted = d.Active() && slices.ContainsFunc(d.Groups, func(g structs.DeploymentGroup) bool { return g.Unpromoted() })
	r.Progress = mapRows(paginate(v, "rollout", slices.Values(d.Groups)), func(g structs.DeploymentGroup) rolloutGroup {
		starting := 0
		if d.Active() {
			starting = max(g.Live-g.Available, 0)
		}
		return rolloutGroup{&g, barOf(g.DesiredTotal, part("healthy", g.Healthy), part("starting", starting), part("unhealthy", g.Unhealthy))}
	})
	return r
}

type jobAllocationsView struct {
	Head jobHead
	List allocationList
}

func showJobAllocations(v *visit) error {
	head, err := v.jobHead("Allocations")
	if err != nil {
		return err
	}
	return v.show("job_allocations", "Allocations of "+head.Job.ID, jobAllocationsView{head, v.allocationList(v.jobAllocations(head.Job))})
}
