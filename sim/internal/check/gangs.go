package check

import (
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// This file is invariant 23.

// checkGangWhole counts the empty slots for itself, unless some may be news to the plan.
func (c *Checker) checkGangWhole(s *step) {
	if s.job == nil || !s.job.Gang || len(s.placed) == 0 {
		return
	}
	c.Tally["gang placed"]++
	for _, g := range where(groupsOf(s.After, s.key), group.wanted) {
		missing := g.queued()
		if s.Basis == s.Before && s.PlannedAt.Equal(s.Now) && g.job.ModifyIndex <= s.Before.Index() && !groupOf(s.Before, s.key, g.name).frozen() {
			missing = max(missing, g.vacancies(s.Now))
		}
		if missing > 0 {
			c.failf(23, "%s was placed, and %d of its gang's %s were not", describe(s.placed[0]), missing, g.name)
		}
	}
}

// checkGangWaitsWhole checks that a gang which waits to replace a member runs nothing, unless it is about to preempt.
func (c *Checker) checkGangWaitsWhole(g group, now time.Time) {
	if g.queued() == 0 || !g.job.Gang || Lingers(g.state, now) {
		return
	}
	least, _ := g.counts()
	lost := func(a *alloc) bool {
		return !a.Canary && a.Index < least && g.left(a) && !g.excused(a, now) && !some(g.rivals(a), g.fills)
	}
	running := where(g.state.JobAllocations(g.key), (*alloc).Live)
	if running != nil && some(g.allocs, lost) && g.vacancies(now) > 0 {
		c.failf(23, "%s runs on while its gang waits to replace a member", describe(running[0]))
	}
}

// gangFits reports whether there is surely room for all that a gang lacks. It judges only like and simple members.
func (g group) gangFits(reserved *structs.Reservation) bool {
	if len(g.state.Queued(g.key)) > 1 || g.frozen() || g.spec.Network.Ports != nil || customNeeds(g.spec) != nil ||
		some(slices.Concat(g.job.Constraints, g.spec.Constraints), isDistinct) {
		return false
	}
	left := g.queued()
	for node := range g.state.Nodes("") {
		for beside := g.keptFrom(node, reserved); left > 0 && g.hasRoom(node, beside...); left-- {
			beside = append(beside, &alloc{Size: g.spec.Size(node.CoreMHz())})
		}
	}
	return left == 0
}
