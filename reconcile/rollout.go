package reconcile

import "github.com/drover-sched/drover/structs"

// rollout is what the version's deployment allows in one group. The zero value
// is that of a group without one, where everything is updated at once.
type rollout struct {
	limited    bool // by max_parallel
	paused     bool
	failed     bool
	unpromoted bool
	canaries   int // how many should run

	// These are counted as the holders are tended.
	unproven int  // allocations of this version that are not available
	halted   bool // one of them is unhealthy
}

// frozen reports whether the old versions stay as they are. Their allocations
// are then neither updated nor replaced by this version's.
func (r *rollout) frozen() bool { return r.paused || r.failed || r.unpromoted }

// deploys reports whether the group's updates go through a deployment.
func (g *groupReconciler) deploys() bool {
	return g.group.Update != nil && g.group.Update.MaxParallel > 0
}

// joinDeployment reads the group's rollout from the deployment. If that is
// active or yet to begin, it first sets the target: so many allocations, and if
// the group is new to it, so many canaries.
func (g *groupReconciler) joinDeployment(total int, canaries func() int) {
	status := structs.DeploymentRunning
	if g.Deployment != nil {
		status = g.Deployment.Status
	}
	part := g.Deployment.Group(g.group.Name)
	g.paused, g.failed = status == structs.DeploymentPaused, status == structs.DeploymentFailed
	if g.limited = g.paused || status == structs.DeploymentRunning; g.limited {
		part = g.target(part, total, canaries)
		g.result.Targets = append(g.result.Targets, *part)
	}
	if g.unpromoted = part.Unpromoted() && (g.limited || g.failed); g.unpromoted && !g.failed {
		g.canaries = part.DesiredCanaries
	}
}

func (g *groupReconciler) target(part *structs.DeploymentGroup, total int, canaries func() int) *structs.DeploymentGroup {
	if part != nil {
		target := *part
		target.DesiredTotal = total // Nodes come and go, and so do dead slots.
		return &target
	}
	policy := g.group.Update
	target := &structs.DeploymentGroup{
		Name: g.group.Name, DesiredTotal: total,
		AutoPromote: policy.AutoPromote, AutoRevert: policy.AutoRevert, ProgressDeadline: policy.ProgressDeadline,
	}
	if policy.Canary > 0 && !g.Job.Rollback {
		target.DesiredCanaries = canaries()
	}
	return target
}

// allowance returns how many of some outdated allocations may be replaced now.
func (g *groupReconciler) allowance(outdated int) int {
	switch {
	case !g.limited:
		return outdated
	case g.halted:
		return 0
	}
	return max(0, min(outdated, g.group.Update.MaxParallel-g.unproven))
}

// versionSource returns the allocation whose version a replacement runs, or nil if it runs
// the job's. While the rollout is frozen, that is whichever version its predecessor ran.
func (g *groupReconciler) versionSource(previous *structs.Allocation) *structs.Allocation {
	if !g.frozen() {
		return nil
	}
	if good := g.lineage.FellBackTo(previous); good != nil {
		return good
	}
	if g.outdated(previous) {
		return previous
	}
	return nil
}

// newestOutdated returns the allocation of the latest version before the job's, or nil.
func (g *groupReconciler) newestOutdated(lists ...[]*structs.Allocation) (newest *structs.Allocation) {
	for _, list := range lists {
		for _, alloc := range list {
			if g.outdated(alloc) && (newest == nil || alloc.Job.Version > newest.Job.Version) {
				newest = alloc
			}
		}
	}
	return newest
}

// condemned reports whether an allocation is a member of a failed deployment
// that never proved healthy. Only a forced evaluation retries such a one.
func (g *groupReconciler) condemned(alloc *structs.Allocation) bool {
	return g.failed && alloc.DeploymentID == g.Deployment.ID && alloc.Health != structs.Healthy && alloc.Wish != structs.WishRetry
}
