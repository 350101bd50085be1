package check

import "github.com/drover-sched/drover/structs"

// checkUpdateLimit is the first half of invariant 4. Only replacing a live
// allocation is limited, but all of the version that is unavailable counts against it.
func (c *Checker) checkUpdateLimit(s *step) {
	replaced := count(s.displaced(structs.HandoverUpdating), func(a *alloc) bool {
		return some(s.placed, func(next *alloc) bool { return next.Previous == a.ID })
	})
	g := s.ruling()
	if replaced == 0 || g.maxParallel() == 0 || g.deployment != nil && !g.deployment.Active() {
		return
	}
	unproven := where(g.allocs, func(a *alloc) bool {
		waits := holds(a) && !a.Available() || failedInPlace(a)
		if g.job.Type.PerNode() { // A slot that has failed or gone silent is not the rollout's to wait for.
			waits = a.Live() && !a.Available() && (a.Client != structs.ClientUnknown || a.Health != structs.Healthy)
		}
		return g.current(a) && waits && s.stopReason(a.ID) == ""
	})
	if replaced+len(unproven) > g.maxParallel() {
		c.failf(4, "%s replaced %d with %d unproven, and max_parallel is %d", g, replaced, len(unproven), g.maxParallel())
	}
	if !g.unpromoted() && some(unproven, func(a *alloc) bool { return a.Health == structs.Unhealthy }) {
		c.failf(4, "%s went on with its rollout beside an unhealthy member", g)
	}
}

// checkMigrateLimit is the second half of invariant 4.
func (c *Checker) checkMigrateLimit(s *step) {
	moved := where(s.displaced(structs.HandoverMigrating), func(a *alloc) bool {
		givenUp := a.Job.Type.RunsOnce() && consent(s.Basis, a, s.PlannedAt) != nil
		return a.Wish != structs.WishMigrate && a.Wish != structs.WishDrain && !givenUp
	})
	if moved == nil {
		return
	}
	g := s.ruling()
	for _, a := range moved {
		if g.job.Type != structs.JobTypeService || a.Health == structs.HealthUnset {
			c.failf(4, "%s was moved, and is not a service with a verdict", describe(a))
			return
		}
	}
	least, _ := g.counts()
	unavailable := least + g.canaries() - count(g.allocs, func(a *alloc) bool {
		reason := s.stopReason(a.ID)
		handsOver := s.find(a.ID) != nil && s.find(a.ID).Handover == structs.HandoverMigrating
		return (a.Available() || fellBack(a) && works(a)) && !handsOver && (reason == "" || reason == structs.StatusAllocUpdating)
	})
	if limit := g.spec.Migrate.MaxParallel; len(moved) > limit || some(moved, (*alloc).Available) && unavailable > limit {
		c.failf(4, "%s moved %d, which leaves %d unavailable, and migrate.max_parallel is %d", g, len(moved), unavailable, limit)
	}
}

// checkFrozen is invariant 5.
func (c *Checker) checkFrozen(s *step) {
	g := s.ruling()
	if !g.wanted() {
		return
	}
	if !g.frozen() {
		c.checkCanariesSkipped(s, g)
		return
	}
	for _, a := range s.updated {
		c.failf(5, "%s was updated in place by a version that is held back", describe(a))
	}
	for _, a := range s.placed {
		if fault := frozenPlacementFault(g, a, g.find(a.Previous)); fault != "" {
			c.failf(5, "%s %s", describe(a), fault)
		}
	}
	for _, a := range s.displaced(structs.HandoverUpdating) {
		if !g.job.Type.PerNode() || !some(s.placed, func(next *alloc) bool { return next.Previous == a.ID && next.Canary }) {
			c.failf(5, "%s was stopped for a version that is held back", describe(a))
		}
	}
	for _, a := range s.stoppedFor(structs.StatusAllocNotNeeded) {
		if g.unpromoted() && g.owns(a) && !a.Canary && !some(g.rivals(a), claims) {
			c.failf(5, "%s was dropped before promotion", describe(a))
		}
	}
}

func frozenPlacementFault(g group, a, previous *alloc) string {
	switch {
	case g.unpromoted() && g.current(a) != a.Canary:
		return "is a canary of an old version, or of the unpromoted version and no canary"
	case previous == nil:
	case g.job.Type.PerNode():
		endedBefore := previous.Finished() && previous.FinishIndex < g.job.ModifyIndex
		ranOld := !g.current(previous) || g.fellBackTo(previous) != nil
		if ranOld && !endedBefore && g.current(a) && !a.Canary {
			return "follows an old allocation in the version that is held back"
		}
	case g.fellBackTo(previous) != nil:
		if a.Job.ModifyIndex != g.fellBackTo(previous).ModifyIndex {
			return "does not run the version that the allocation before it fell back to"
		}
	case !g.current(previous) && a.Job.ModifyIndex != previous.Job.ModifyIndex:
		return "does not run the version of the allocation that it replaces"
	case g.unpromoted() && previous.Canary != a.Canary:
		return "replaces a canary and is none"
	case failedInPlace(previous) && g.condemned(previous):
		return "retries an unproven member of a failed deployment"
	}
	return ""
}

// condemned reports whether an allocation never proved itself to a deployment that has failed.
func (g group) condemned(a *alloc) bool {
	return g.is(structs.DeploymentFailed) && a.DeploymentID == g.deployment.ID && a.Health != structs.Healthy && a.Wish != structs.WishRetry
}

// checkCanariesSkipped catches a version that asks for canaries, and begins by replacing what runs.
func (c *Checker) checkCanariesSkipped(s *step, g group) {
	if g.maxParallel() == 0 || g.spec.Update.Canary == 0 || g.job.Rollback || s.basis.deployment != nil {
		return
	}
	for _, a := range s.displaced(structs.HandoverUpdating) {
		if some(s.placed, func(next *alloc) bool { return next.Previous == a.ID }) {
			c.failf(5, "%s was replaced with no canary first", describe(a))
		}
	}
}
