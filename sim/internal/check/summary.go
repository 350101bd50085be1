package check

import (
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// checkSummary is invariant 8.
func (c *Checker) checkSummary(s *state.Snapshot, key structs.JobKey, groups []group) {
	job, summary := s.Job(key), s.JobSummary(key)
	if job == nil {
		return
	}
	status := structs.JobDead
	if !job.Stop && len(s.OpenEvaluations(key)) > 0 {
		status = structs.JobPending
	}
	for _, g := range groups {
		own := where(g.allocs, func(a *alloc) bool { return a.Job.CreateIndex == job.CreateIndex })
		if some(own, (*alloc).Live) || !job.Stop && (job.Type == structs.JobTypeSystem || job.IsParent()) {
			status = structs.JobRunning
		}
		if status == structs.JobDead && owedReplacement(job, own) {
			status = structs.JobPending
		}
		stored := summary.Groups[g.name]
		if counted := recount(own, stored.Queued); counted != stored {
			c.failf(8, "the summary of %s is %+v, and a recount %+v", g, stored, counted)
		}
		for _, a := range own {
			if _, owed := c.owedRetry(g, a); owed && summary.Status == structs.JobDead {
				c.failf(8, "%s is dead, and %s is owed a retry", key.ID, describe(a))
			}
		}
		c.checkMembers(g)
	}
	if status != summary.Status {
		c.failf(8, "%s is %s, and by its records %s", key.ID, summary.Status, status)
	}
}

// owedReplacement reports whether a service that wants allocations has one that exited unasked.
func owedReplacement(job *structs.Job, allocs []*alloc) bool {
	exited := func(a *alloc) bool {
		return a.Desired == structs.DesiredRun && a.Client == structs.ClientComplete && a.Next == "" &&
			!a.Canary && a.Job.Version >= job.StartVersion
	}
	return job.Type == structs.JobTypeService && !job.Stop && some(allocs, exited) &&
		slices.ContainsFunc(job.Groups, func(g *structs.Group) bool { return g.Count > 0 })
}

func recount(allocs []*alloc, queued int) structs.GroupSummary {
	n := map[structs.ClientStatus]int{}
	for _, a := range allocs {
		n[a.Client]++
	}
	return structs.GroupSummary{
		Queued: queued, Starting: n[structs.ClientPending], Running: n[structs.ClientRunning], Complete: n[structs.ClientComplete],
		Failed: n[structs.ClientFailed], Lost: n[structs.ClientLost], Unknown: n[structs.ClientUnknown],
	}
}

func (c *Checker) checkMembers(g group) {
	part := g.part()
	if part == nil || !g.deployment.Active() {
		return
	}
	if live, available := len(g.members()), count(g.members(), (*alloc).Available); live != part.Live || available != part.Available {
		c.failf(8, "the deployment of %s counts %d live and %d available, and has %d and %d", g, part.Live, part.Available, live, available)
	}
}

// members returns the allocations that fill a slot for the deployment.
func (g group) members() []*alloc {
	return where(g.allocs, func(a *alloc) bool {
		return a.DeploymentID == g.deployment.ID && holds(a) && (!g.job.Type.PerNode() || a.Client != structs.ClientUnknown)
	})
}
